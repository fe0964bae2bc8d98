"""Whole cases in Chromium on a phone's screen, on the exported page and on the served one."""

import json

import pytest
from playwright.sync_api import expect

import ward
from cwcf.export.formats import export
from service import serving
from ward import FEVER, ILL, IRON, MILD, PAIN, SEEN, SMOKER, SUGAR, WELL

pytestmark = pytest.mark.xdist_group("handing over")
TITLE = "</title><script>alert(3)</script> $style"


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    export(ward.by_hand(), folder / "ward.html", TITLE)
    ward.by_hand().save(folder / "ward.cwcf")
    with serving(folder / "ward.cwcf", "--title", TITLE) as service:
        yield {"exported": (folder / "ward.html").as_uri(), "served": service.address}


@pytest.fixture(params=["exported", "served"])
def case(request, addresses, page):
    page.goto(addresses[request.param])
    shows(page, f"Get {FEVER}", 0)
    return page


def shows(page, heading, spent):
    expect(page.locator("#heading")).to_have_text(heading)
    expect(page.locator("#spent")).to_have_text(str(spent))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def field(page, name):
    return page.get_by_label(name, exact=True)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def give(page, results):
    for name, value in results.items():
        if value in ("Cannot be had", "Pending"):
            field(page, f"{value}: {name}").check()
        elif name in (PAIN, SMOKER):
            field(page, name).select_option(value)
        else:
            field(page, name).fill(value)
    click(page, "Go on")


def test_a_case_with_a_round_an_unavailable_test_and_a_correction(case):
    expect(case.locator("#reason")).to_contain_text(f"If {FEVER} is above 37.5")
    give(case, {FEVER: "38,5"})
    shows(case, f"Get {PAIN}", 0.1)
    assert case.locator("#fields option").all_inner_texts() == ["Choose", *ward.PAINS]
    give(case, {PAIN: "</option>"})
    shows(case, "Order 2 tests together", 0.3)
    expect(case.locator("#price")).to_contain_text("Adds 9 to the bill.")
    give(case, {IRON: "1.5", SUGAR: "Cannot be had"})
    shows(case, f"Answer: {WELL}", 5.3)
    click(case, f"Correct {IRON}")
    give(case, {IRON: "1.51"})
    shows(case, f"Answer: {ILL}", 5.3)
    expect(case.locator("#bill")).to_contain_text("Waits: 1")
    library = ward.by_hand().acquire(
        [
            {FEVER: 38.5, PAIN: "</option>", IRON: 1.51}
            | dict.fromkeys([SUGAR, SMOKER, SEEN, ward.SCAN])
        ]
    )
    assert (library.label[0], library.spent[0], library.waits[0]) == (ILL, pytest.approx(5.3), 1)
    # The names were text throughout.
    assert case.title() == case.locator("h1").inner_text() == TITLE
    assert case.locator("script").count() == 2 and not case.locator("img").count()
    click(case, "Back")
    shows(case, f"Answer: {WELL}", 5.3)


def test_by_keyboard_alone(case):
    case.keyboard.type("39\n")
    shows(case, f"Get {PAIN}", 0.1)
    for key in ("Tab", "Space", "Enter"):  # cannot be had
        case.keyboard.press(key)
    shows(case, f"Answer: {MILD}", 0.1)
    for key in ("Tab", "Enter"):  # back
        case.keyboard.press(key)
    shows(case, f"Get {PAIN}", 0.1)
    case.keyboard.type("n\n")
    shows(case, f"Get {SMOKER}", 0.3)
    case.keyboard.type("0\n")
    shows(case, f"Answer: {WELL}", 1.3)
    expect(case.locator("#price")).to_contain_text("right in 80% of such cases")


def test_a_pending_case_is_saved_and_taken_up_on_either_page(case, addresses, tmp_path):
    give(case, {FEVER: "Cannot be had"})
    shows(case, "Order 2 tests together", 0)
    give(case, {IRON: "1", SUGAR: "Pending"})
    shows(case, "Waiting for results", 5)
    with case.expect_download() as download:
        click(case, "Save this case")
    download.value.save_as(saved := tmp_path / "case.json")
    told = {"known": {}, "bought": {IRON: 1}, "unavailable": [FEVER], "pending": [SUGAR]}
    assert json.loads(saved.read_text("utf-8")) == told
    for address in addresses.values():
        case.goto(address)
        shows(case, f"Get {FEVER}", 0)
        case.locator("#file").set_input_files(saved)
        give(case, {SUGAR: "2.5"})
        shows(case, f"Answer: {MILD}", 9)
        expect(case.locator("#bill")).to_contain_text("Waits: 1")


def test_a_known_value_is_free_and_can_be_removed(case):
    case.get_by_text("Is a value known already?").click()
    case.locator("#known-name").select_option(FEVER)
    click(case, "Enter its value")
    give(case, {FEVER: "37"})
    shows(case, f"Answer: {WELL}", 0)
    click(case, f"Correct {FEVER}")
    click(case, "Remove it")
    shows(case, f"Get {FEVER}", 0)


def test_mistakes_are_named_and_lose_nothing(case, tmp_path):
    expect(case.locator("#fields small")).to_contain_text("Price 0.1. Usually 3")
    for typed, said in [("", "Enter the result"), ("warm", "a number"), ("1,234", "1234 or 1.234")]:
        give(case, {FEVER: typed})
        expect(case.locator(".complaint")).to_contain_text(said)
    give(case, {FEVER: "101.3"})
    expect(case.locator("#warnings")).to_contain_text("is 101.3, far outside")
    for content, said in [("<html>", "no saved case"), ('{"bought": {"x": 1}}', "no feature x")]:
        (tmp_path / "case.json").write_text(content)
        case.locator("#file").set_input_files(tmp_path / "case.json")
        expect(case.locator("#problem")).to_contain_text(said)
        shows(case, f"Get {PAIN}", 0.1)


def test_the_exported_page_sends_and_stores_nothing(page, addresses):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(addresses["exported"])
    give(page, {FEVER: "37"})
    shows(page, f"Answer: {WELL}", 0.1)
    assert requests == [addresses["exported"]]
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    health = addresses["served"] + "healthz"
    tried = "(to) => fetch(to, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    assert page.evaluate(tried, health) == "refused"


def test_a_guarded_lookahead_model_and_a_service_that_stops(page, clinic_models, tmp_path):
    model, token = clinic_models("lookahead").model_, "a-token-for-this-test"
    row = {"age": 61, "größe": 170, "pain": "mid", "iron": 0.7, "sugar": 0.8, "scan": 4.2}
    model.save(tmp_path / "m.cwcf")
    (tmp_path / "token").write_text(token)
    with serving(tmp_path / "m.cwcf", "--token-file", tmp_path / "token") as service:
        page.goto(service.address)
        field(page, "This service needs its token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#problem")).to_contain_text("That is not the token")
        page.keyboard.type(f"{token}\n")
        library = model.new_case()
        while names := library.ask_all():
            expect(page.locator(".field > label")).to_have_text(names)
            for name in names:
                library.tell(name, row[name])
                field(page, name).press_sequentially(str(row[name]))
            page.keyboard.press("Enter")
        shows(page, f"Answer: {library.label}", f"{library.spent:g}")
    click(page, "New case")
    expect(page.locator("#problem")).to_contain_text("Your entries are still here")
    shows(page, f"Answer: {library.label}", f"{library.spent:g}")
