import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from cwcf.errors import InputError
from cwcf.export.flowchart.fonts import fallbacks_for
from programs import require

PHONE = {"width": 360, "height": 640}
RUNNING = ExitStack()


@cache
def launched():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)  # None is Playwright's own
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    lean = "--disable-gpu", "--disable-site-isolation-trials", "--renderer-process-limit=1"
    with ExitStack() as starting:
        playwright = starting.enter_context(sync_playwright())
        require(program or Path(playwright.chromium.executable_path).exists(), "chromium")
        browser = playwright.chromium.launch(executable_path=program, args=[no_lookups, *lean])
        RUNNING.push(starting.pop_all())
    return browser


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """One browser serves this folder. Playwright's event loop must not run during other tests."""
    if nextitem is None or nextitem.path.parent != Path(__file__).parent:
        RUNNING.close()
        launched.cache_clear()


@pytest.fixture(scope="module")
def browser():
    yield launched()
    for context in launched().contexts:
        context.close()


@pytest.fixture(scope="session")
def chinese_font():
    try:
        fonts = fallbacks_for("血清中の", [])
    except InputError:
        fonts = []
    require(fonts, "fonts-wqy-microhei")


@pytest.fixture(scope="module")
def tab(browser):
    """The tests of a module share one, as a new one takes longer than many of them."""
    tab = browser.new_page(has_touch=True, ignore_https_errors=True)
    tab.set_default_timeout(30_000)

    def answer(dialog):
        (tab.faults if dialog.type == "alert" else tab.questions).append(dialog.message)
        return dialog.accept() if tab.agrees else dialog.dismiss()

    tab.on("pageerror", lambda error: tab.faults.append(error))
    tab.on("dialog", answer)
    return tab


@pytest.fixture
def page(tab):
    """A phone's screen. A script's error fails the test, and so does an alert.

    Each question is noted in `page.questions`, and is answered as `page.agrees` says.
    """
    tab.questions, tab.faults, tab.agrees = [], [], True
    if tab.viewport_size != PHONE:
        tab.set_viewport_size(PHONE)
    yield tab
    tab.agrees = True
    tab.goto("about:blank")
    assert not tab.faults
