"""What a test does when it needs a program or a font that pip cannot install."""

import os

import pytest


def require(present, debian_package):
    """Skips the test if something is absent, or fails it if CWCF_TEST_EVERYTHING is 1, as in CI."""
    if present:
        return
    message = f"This test needs a program or font. On Debian: apt-get install {debian_package}"
    (pytest.fail if os.environ.get("CWCF_TEST_EVERYTHING") == "1" else pytest.skip)(message)
