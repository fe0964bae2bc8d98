"""Using the page that walks a case, as a person does."""

from playwright.sync_api import expect


def shows(page, heading, spent):
    expect(page.locator("#heading")).to_have_text(heading)
    expect(page.locator("#spent")).to_have_text(str(spent))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def field(page, name):
    return page.get_by_label(name, exact=True)


def click(page, name):
    """By key, since two quick clicks on one spot are a double tap."""
    page.get_by_role("button", name=name, exact=True).press("Enter")


def give(page, results):
    for name, value in results.items():
        if value in ("Cannot be had", "Pending"):
            field(page, f"{value}: {name}").check()
        elif field(page, name).evaluate("(control) => control.tagName") == "SELECT":
            field(page, name).select_option(value)
        else:
            field(page, name).fill(value)
    click(page, "Go on")


def save(page, folder):
    """The path of the file, under the name that the page gave it."""
    with page.expect_download() as download:
        click(page, "Save this case")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path
