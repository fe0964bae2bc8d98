"""The running score for a target that is a number: ridge regression that can stop early."""

# The fields of the running score's `Method` that differ for such a target.
FOR_NUMBERS = {
    "module": "cwcf.learners.running_estimate.fitting",
    "parts": "cwcf.learners.running_estimate.planner:PARTS",
    "pupil": None,
    "judges_itself": True,
}
