"""The method `running_score` for a numeric target: a ridge regression that can stop early.

It orders tests in a fixed sequence, adds each result's points to a total, and stops where further
tests are not worth their price. The estimate is a linear function of the total.
"""

# The fields of the running score's `Method` that differ for such a target.
FOR_NUMBERS = {
    "module": "cwcf.learners.running_estimate.fitting",
    "parts": "cwcf.learners.running_estimate.planner:PARTS",
    "taught": False,
    "judges_itself": True,
}
