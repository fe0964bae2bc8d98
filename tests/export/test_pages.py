"""Whole cases in Chromium on a phone's screen, on the exported page and on the served one."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import cwcf
import ward
from browsing import click, field, give, save, shows
from cwcf.export.formats import export
from service import serving
from ward import FEVER, ILL, IRON, MILD, PAIN, SEEN, SMOKER, SUGAR, WELL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("handing over")]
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


def test_a_case_with_a_round_an_unavailable_test_and_a_correction(case):
    expect(case.locator("#reason")).to_contain_text(f"If {FEVER} is above 37.5")
    give(case, {FEVER: "38,5"})
    shows(case, f"Get {PAIN}", 0.1)
    assert case.locator("#fields option").all_inner_texts() == ["Choose", *ward.PAINS]
    give(case, {PAIN: "</option>"})
    shows(case, "Order 2 tests together", 0.3)
    expect(case.locator("#price")).to_contain_text("Adds 9 to the bill, with the blood fee of 2.")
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
    give(case, {IRON: "Pending", SUGAR: "Pending"})
    expect(case.locator("#bill")).to_contain_text("still out: 9, with the blood fee of 2.")
    give(case, {IRON: "1", SUGAR: "Pending"})
    shows(case, "Waiting for results", 5)
    expect(case.locator("#bill")).to_contain_text("Ordered and still out: 4.")
    field(case, "Case").fill("Bed 4/b <b>")
    saved = save(case, tmp_path)
    content = json.loads(saved.read_text("utf-8"))
    told = {"known": {}, "bought": {IRON: 1}, "unavailable": [FEVER], "pending": [SUGAR]}
    about = {"name": "Bed 4/b <b>", "model": ward.by_hand().fingerprint, "saved": content["saved"]}
    assert content == told | about | {"rounds": [[FEVER], [IRON, SUGAR]], "waited": [IRON]}
    assert saved.name == "case Bed 4_b _b_.json"
    (old := tmp_path / "case.json").write_text(json.dumps(told))  # as earlier releases wrote it
    for address, path in itertools.product(addresses.values(), (saved, old)):
        case.goto(address)
        shows(case, f"Get {FEVER}", 0)
        case.locator("#file").set_input_files(path)
        expect(field(case, "Case")).to_have_value("case" if path == old else about["name"])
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
    for content, said in [
        ("<html>", "no saved case"),
        ('{"bought": {"x": 1}}', "no feature x"),
        ('{"rounds": [1]}', "no saved case"),
        ('{"model": "0123456789ab"}', "belongs to model 0123456789ab"),
    ]:
        (tmp_path / "case.json").write_text(content)
        case.locator("#file").set_input_files(tmp_path / "case.json")
        expect(case.locator("#problem")).to_contain_text(said)
        shows(case, f"Get {PAIN}", 0.1)


def test_back_never_leaves_the_case_and_nothing_unsaved_goes_without_a_question(case, tmp_path):
    first_name, case.agrees = field(case, "Case").input_value(), False
    field(case, FEVER).fill("39")  # typed, and not entered
    click(case, "New case")
    case.evaluate("setTimeout(() => location.reload())")
    while len(case.questions) < 2:
        case.wait_for_timeout(20)
    click(case, "Go on")
    field(case, PAIN).select_option("none")
    click(case, f"Correct {FEVER}")
    click(case, "Cancel")
    expect(field(case, PAIN)).to_have_value("none")
    click(case, "Back")
    expect(field(case, FEVER)).to_have_value("39")
    click(case, "Go on")
    give(case, {PAIN: "Cannot be had"})
    shows(case, f"Answer: {MILD}", 0.1)
    (tmp_path / "empty.json").write_text("{}")
    with case.expect_event("dialog"):
        case.locator("#file").set_input_files(tmp_path / "empty.json")
    shows(case, f"Answer: {MILD}", 0.1)
    save(case, tmp_path)
    click(case, "New case")
    shows(case, f"Get {FEVER}", 0)
    assert len(case.questions) == 3 and first_name in case.questions[0]
    assert field(case, "Case").input_value() != first_name and not field(case, FEVER).input_value()
    expect(case.locator("#back")).to_be_hidden()


def test_a_double_tap_is_one_action(case):
    give(case, {FEVER: "39"})
    give(case, {PAIN: "none"})
    give(case, {SMOKER: "0"})
    shows(case, f"Answer: {WELL}", 1.3)
    click(case, "Back")
    box = field(case, f"Cannot be had: {SMOKER}").bounding_box()
    click(case, "Back")
    shows(case, f"Get {PAIN}", 0.1)
    # The button lies where the next step has its tick box.
    case.evaluate(
        "(at) => Object.assign(byId('submit').style, {position: 'fixed', left: at[0], top: at[1]})",
        [f"{box['x']}px", f"{box['y']}px"],
    )
    case.locator("#submit").evaluate("(it) => it.onclick = () => it.style.position = ''")
    case.mouse.click(box["x"] + 5, box["y"] + 5)
    shows(case, f"Get {SMOKER}", 0.3)
    case.mouse.down(click_count=2)
    case.mouse.up(click_count=2)
    expect(field(case, f"Cannot be had: {SMOKER}")).not_to_be_checked()
    case.wait_for_timeout(450)
    case.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(field(case, f"Cannot be had: {SMOKER}")).to_be_checked()


def test_a_value_beyond_a_limit_is_kept_as_typed_and_said_not_to_settle_a_step(case, tmp_path):
    give(case, {FEVER: "<37"})
    shows(case, f"Answer: {WELL}", 0.1)
    expect(case.locator("#warnings")).to_be_empty()
    click(case, f"Correct {FEVER}")
    give(case, {FEVER: "< 38,5"})
    expect(case.locator("#warnings")).to_contain_text("<38.5, which does not settle this step")
    assert json.loads(save(case, tmp_path).read_text("utf-8"))["bought"] == {FEVER: "<38.5"}
    give(case, {PAIN: "Cannot be had"})
    expect(case.locator("#reason")).to_contain_text(f"led here: {FEVER} is <38.5.")


def test_a_value_that_the_service_refuses_is_refused_at_its_field(page, addresses):
    page.goto(addresses["served"])
    shows(page, f"Get {FEVER}", 0)
    refusal = {"error": "That is too warm.", "field": f"bought.{FEVER}"}
    page.route("**/api/next", lambda route: route.fulfill(status=422, json=refusal), times=1)
    give(page, {FEVER: "99"})
    expect(page.locator(".complaint")).to_have_text("That is too warm.")
    give(page, {FEVER: "37"})
    shows(page, f"Answer: {WELL}", 0.1)


def test_a_long_reason_is_folded_and_whole(page, tmp_path):
    tree = WELL
    for cut in range(20, 0, -1):
        tree = (FEVER, cut, [ILL, MILD][cut % 2], tree, WELL)
    export(model := ward.with_tree(ward.by_hand(), tree), tmp_path / "m.html", "Ward")
    page.goto((tmp_path / "m.html").as_uri())
    page.locator("#more summary").press("Enter")
    assert page.locator("#why li:visible").all_inner_texts() == model.new_case().reason().lines
    assert page.locator("#why li").count() == 22 > page.locator("#reason li").count()


def test_the_page_names_its_model(case):
    model = ward.by_hand()
    for said in (f"{MILD} or {WELL}", model.fingerprint, f"fitted on {model.fitted_on}"):
        expect(case.locator("#about")).to_contain_text(said)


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
    click(page, "Back")
    expect(page.locator("#problem")).to_contain_text("Your entries are still here")


def test_nothing_typed_is_lost(case, tmp_path):
    field(case, FEVER).fill("39")
    field(case, f"Cannot be had: {FEVER}").check()
    field(case, f"Cannot be had: {FEVER}").uncheck()
    click(case, "Go on")
    give(case, {PAIN: "it's"})
    field(case, IRON).fill("1.25")
    click(case, f"Correct {FEVER}")
    case.keyboard.type("37\n")  # in place of 39, and not after it
    shows(case, f"Answer: {WELL}", 0.3)
    click(case, "Back")
    expect(field(case, IRON)).to_have_value("1.25")
    click(case, f"Resume {FEVER}")
    expect(field(case, FEVER)).to_have_value("37")
    saved = save(case, tmp_path)  # it enters the correction, which takes the step of iron away
    expect(case.locator("#saved")).to_contain_text(saved.name)
    click(case, "New case")
    assert not case.questions
    case.locator("#file").set_input_files(saved)
    expect(case.locator("#drafts")).to_contain_text(f"{IRON}: 1.25")
    with pytest.warns(cwcf.CwcfWarning, match="not entered"):
        assert ward.by_hand().open_case(saved).label == WELL
    click(case, f"Correct {FEVER}")
    field(case, f"More than: {FEVER}").tap()
    click(case, "Go on")
    expect(case.locator("#entries")).to_contain_text(">37")


def test_the_page_says_which_limit_stops_a_case_or_was_passed(page, tmp_path):
    export(ward.limited(max_waits=None), tmp_path / "m.html", "Ward")
    page.goto((tmp_path / "m.html").as_uri())
    for results in ({"Fever <i>": "39"}, {"Sex": "male"}, {"Serum iron": "Cannot be had"}):
        give(page, results)
    give(page, {ward.SCAN: "1"})
    click(page, "Correct Serum iron")
    give(page, {"Serum iron": "Pending"})
    expect(page.locator(".complaint")).to_contain_text("would pass the budget of 15")
    give(page, {"Serum iron": "0.5"})
    shows(page, f"Answer: {WELL}", 18.1)
    expect(page.locator("#warnings")).to_contain_text("has passed the budget of 15")
    expect(page.locator("#price")).to_contain_text(f"no further test. Otherwise {SUGAR} would")


def test_a_bad_stake_is_refused_at_its_field(page, tmp_path):
    rows = [{"amount": amount, "check": check} for amount in range(100) for check in (0, 1)]
    prices = {"feature": ["amount", "check"], "price": [0, 20], "label": ["Claimed", None]}
    estimator = cwcf.CostAwareClassifier(prices, "amount", method="protocol", effort=0.05)
    export(estimator.fit(rows, [0, 1] * 100).model_, tmp_path / "m.html", "Claims")
    page.goto((tmp_path / "m.html").as_uri())
    expect(field(page, "Cannot be had: Claimed")).to_have_count(0)
    give(page, {"Claimed": "-50"})
    expect(page.locator(".complaint")).to_contain_text("Claimed sets what a mistake costs")
    (tmp_path / "case.json").write_text('{"unavailable": ["amount"]}')
    page.locator("#file").set_input_files(tmp_path / "case.json")
    expect(page.locator("#problem")).to_contain_text("Claimed sets what a mistake costs")
    give(page, {"Claimed": "90"})
    shows(page, "Get check", 0)


def opened(page, model, folder):
    export(model, folder / "page.html", "")
    page.goto((folder / "page.html").as_uri())


def test_a_code_for_a_missing_value_cannot_be_had_and_wins_no_new_order(page, tmp_path):
    model = ward.limited()
    notation = replace(model.schema.notation, missing=("-999",))
    billed = np.isin(model.features, [IRON])
    model = replace(model, schema=replace(model.schema, notation=notation))
    prices = replace(model.goal.prices, billed_if_unavailable=billed)
    opened(page, replace(model, goal=replace(model.goal, prices=prices, budget=30)), tmp_path)
    for step in ({"Fever <i>": "39"}, {"Sex": "1"}, {"Serum iron": "-999"}, {ward.SCAN: "1"}):
        give(page, step)
    shows(page, f"Answer: {WELL}", 18.1)
    expect(page.locator("#entries")).to_contain_text("iron: cannot be had (billed anyway, price 3)")
    click(page, "Correct Serum iron")
    give(page, {"Serum iron": "Pending"})
    expect(page.locator(".complaint")).to_contain_text("would pass the cap of 1 wait")


def test_a_time_on_the_last_day_is_on_or_before_that_day(page, tmp_path):
    opened(page, ward.with_tree(ward.by_hand(), (SEEN, 19783, WELL, ILL, MILD)), tmp_path)
    give(page, {SEEN: "2024-03-01 14:30"})
    shows(page, f"Answer: {WELL}", 0)
    expect(page.locator("#reason")).to_contain_text("seen is on or before 2024-03-01")
