import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)  # None is Playwright's own
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[no_lookups])


@pytest.fixture
def page(browser):
    """A phone's screen. A script's error or a dialog fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 640}), []
    page.set_default_timeout(30_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults
