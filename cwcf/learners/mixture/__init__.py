"""The mixture: models each class as a few Gaussians, and buys by information per unit of price.

Both the class probabilities and each test's information follow in closed form, given any known
values.
"""

from cwcf.learners.candidate import candidate

MIXTURE = candidate(
    "mixture",
    revision=4,
    module="cwcf.learners.mixture.fitting",
    parts="cwcf.learners.mixture.planner:PARTS",
    size_unit="components",
    judges_itself=True,
    any_loss=True,
)
