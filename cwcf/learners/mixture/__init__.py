"""The mixture: a few Gaussians for each class, from which the rest follows in closed form."""

from cwcf.learners.candidate import candidate

MIXTURE = candidate(
    "mixture",
    revision=2,
    module="cwcf.learners.mixture.fitting",
    parts="cwcf.learners.mixture.planner:PARTS",
    size_unit="components",
    judges_itself=True,
    any_loss=True,
)
