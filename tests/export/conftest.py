import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from cwcf.errors import InputError
from cwcf.export.flowchart.fonts import fallbacks_for
from programs import require


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)  # None is Playwright's own
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        require(program or Path(playwright.chromium.executable_path).exists(), "chromium")
        yield playwright.chromium.launch(executable_path=program, args=[no_lookups])


@pytest.fixture(scope="session")
def chinese_font():
    try:
        fonts = fallbacks_for("血清中の", [])
    except InputError:
        fonts = []
    require(fonts, "fonts-wqy-microhei")


@pytest.fixture
def page(browser):
    """A phone's screen. A script's error fails the test, and so does an alert.

    Each question is noted in `page.questions`, and is answered as `page.agrees` says.
    """
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True}
    page, faults = browser.new_page(**phone, ignore_https_errors=True), []
    page.questions, page.agrees = [], True

    def answer(dialog):
        (faults if dialog.type == "alert" else page.questions).append(dialog.message)
        return dialog.accept() if page.agrees else dialog.dismiss()

    page.set_default_timeout(30_000)
    page.on("pageerror", faults.append)
    page.on("dialog", answer)
    yield page
    page.close()
    assert not faults
