"""Fail, with the reason as the last line, unless the visible GPU can train."""

import sys

from cwcf.learners.training.device import gpu_fault


def main() -> None:
    sys.exit(gpu_fault())
