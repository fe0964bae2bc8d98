"""A case keeps its rounds through corrections and files, and every reason that it gives is true."""

import io
import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cwcf
import ward
from cwcf.cli import main
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.policy import Answer
from random_terms import rows_with_holes, under_random_terms
from readers import is_result
from ward import FEVER, ILL, IRON, MILD, PAIN, SCAN, SMOKER, SUGAR, WELL

pytestmark = [
    pytest.mark.xdist_group("handing over"),
    pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning"),
]


def back_from_the_lab():
    case = ward.in_own_words().new_case(name="Bed 4")
    values = {FEVER: 39, SMOKER: 0, PAIN: "it's", IRON: 0.5, SUGAR: 1}
    while name := case.ask():
        case.tell(name, values[name])
    return case


def test_a_correction_wins_no_wait_back_and_sets_aside_what_no_longer_applies(tmp_path):
    case, model = back_from_the_lab(), ward.in_own_words()
    assert case.rounds == [[FEVER], [SMOKER], [PAIN], [IRON, SUGAR]]
    case.correct(SMOKER, 1)  # a man's trip would have had the scan
    case.save(tmp_path / "case.json")
    inferred = model.new_case(bought=case.bought)
    for own in (case, model.frozen_copy().open_case(tmp_path / "case.json"), inferred):
        assert (own.ask_all(), own.label, own.waits, own.set_aside) == ([], WELL, 1, [PAIN])
        assert own.spent == pytest.approx(10.3) and "Pain" not in str(own.reason())
    case.correct(SMOKER, 0)
    assert not case.set_aside and case.name == "Bed 4"
    with pytest.raises(cwcf.InputError, match="has not been told"):
        case.correct(SCAN, 1)


def test_a_table_orders_no_second_trip_beyond_the_cap():
    rows = [{FEVER: 39, SMOKER: 1, IRON: 0.5, SCAN: cell} for cell in (None, "pending")]
    steps = ward.in_own_words().next_steps(rows)
    assert (steps.next, steps.done.tolist()) == ([[], []], [True, False])
    assert steps.waits.tolist() == [1, 1]


def test_a_value_that_is_ruled_out_is_not_used_even_if_it_is_known():
    model = ward.under(ward.scorecard(3), prices=ward.in_own_words().goal.prices)
    rows = [dict.fromkeys(model.features) | {SMOKER: 1, PAIN: pain} for pain in [*ward.PAINS, None]]
    assert len(np.unique(model.acquire(rows, known=[PAIN]).proba, axis=0)) == 1


def test_next_takes_no_offence_at_a_column_that_it_does_not_need(tmp_path, capsys):
    ward.in_own_words().save(path := tmp_path / "m.cwcf")
    (tmp_path / "open.csv").write_text(f"{FEVER},seen,smokers\n37,last week,x\n")
    assert main(["next", str(path), str(tmp_path / "open.csv")]) == 0
    assert f",{WELL}," in capsys.readouterr().out
    (tmp_path / "open.csv").write_text(f"{FEVER},smokers\n39,1\n")
    assert main(["next", str(path), str(tmp_path / "open.csv")]) == 2
    assert "lacks one like it" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "said"),
    [("[", "no saved case"), ('{"x": 1}', "no saved case"), ('{"model": "a"}', "to model a,")],
)
def test_a_wrong_file_is_refused(content, said, tmp_path):
    (tmp_path / "case.json").write_text(content)
    with pytest.raises(cwcf.InputError, match=said):
        ward.by_hand().open_case(tmp_path / "case.json")


def test_a_fingerprint_survives_saving_and_tells_models_apart(tmp_path):
    models = [under_random_terms(method, 0)[0] for method in ("panel", "protocol", "lookahead")]
    models += [ward.by_hand(), ward.in_own_words(), ward.fitted("protocol"), ward.scorecard(3)]
    assert len({model.fingerprint for model in models}) == len(models)
    for model in models:
        for frozen in (True, False):
            model.save(tmp_path / "m.cwcf", frozen)
            assert cwcf.Model.load(tmp_path / "m.cwcf").fingerprint == model.fingerprint


@pytest.mark.parametrize("method", ["panel", "protocol", "lookahead"])
@pytest.mark.parametrize("seed", [0, 1, 3])  # under the terms of seed 2, little is asked
def test_every_line_is_true_for_every_value_that_it_covers(method, seed):
    model, checked = under_random_terms(method, seed)[0], 0
    random = np.random.default_rng(seed)
    for row in rows_with_holes(6, seed):
        case = model.new_case()
        while names := case.ask_all():
            for line in case.reason().consequences:
                values = {"flag": [0, 1], "kind": list("xyz")}.get(line.feature)
                ends = np.array(re.findall(r"-?\d[\d.]*", line.result), float)
                near = [*ends, *np.nextafter(ends, np.inf), *random.normal(0, 2, 3), -1e6, 1e6]
                for value in values or map(float, near):
                    if is_result(line.result, value):
                        after = model.open_case(case.to_dict())
                        assert after.ask_all() == names  # a round that is only planned is not kept
                        after.tell(line.feature, value)
                        assert (after.label, after.ask_all()) == (line.answer, line.next), line
                        checked += 1
            case.tell(names[-1], row[names[-1]])
        results = re.findall(
            r"(\w+) is ([^;]*?)(?:;|\.$)", "\n".join(case.reason().lines[1:]), re.M
        )
        assert all(is_result(words, row[name]) for name, words in results if name in row)
    assert checked


def test_the_final_reason_gives_the_results_that_led_there():
    case = back_from_the_lab()
    assert case.reason().lines == [
        f"The answer is {WELL}. Likeliest: {WELL} 80%, {ILL} 10%, {MILD} 10%",
        "The results that led here: Serum iron is at most 1.5 <u>mg; Sex is female.",
        "Results of which none alone would change it: Fever <i> is above 37.5 °C; Pain is <s>here.",
    ]
    costs = np.array([[0, 9000, 9000], [300, 0, 300], [300, 300, 0.0]])
    wary = replace(ward.by_hand(), acting_loss=ErrorMatrix(costs)).new_case({FEVER: 37})
    assert f"{WELL} is likelier, but to miss {ILL} costs more than a false" in str(wary.reason())


def test_an_answer_is_put_down_to_the_costs_only_if_they_call_for_it():
    """The guideline calls a fever that was seen in January well, whatever the rows say."""
    case = ward.written().new_case({"fever": 37.6, ward.SEEN: "2024-01-20"})
    likeliest = case.reason().likeliest[0][0]
    assert case.label == WELL != likeliest
    assert f"{likeliest} is the likeliest, but the model's rules give well." in case.reason().lines


def test_next_says_when_a_case_has_passed_its_cap_on_waits(tmp_path, capsys):
    (model := ward.limited(budget=100)).save(tmp_path / "m.cwcf")
    case = model.new_case(name="Bed 4")
    for value in (39, 1, None, 2.5):
        case.tell(case.ask(), value)
    case.correct(IRON, 2)
    case.save(tmp_path / "case.json")
    with warnings.catch_warnings(action="always"):
        assert main(["next", str(tmp_path / "m.cwcf"), str(tmp_path / "case.json")]) == 0
    assert "Bed 4: there have been more waits than the cap of 1" in capsys.readouterr().err


def test_next_does_not_state_inferred_waits_as_a_fact(tmp_path, capsys):
    """The model asks for iron and then sugar, but they may have gone out together."""
    ward.limited(budget=100).save(tmp_path / "m.cwcf")
    row = {FEVER: 39, SMOKER: 1, IRON: 0.5, SUGAR: 1.0, SCAN: 1.0}
    pd.DataFrame([row]).to_csv(tmp_path / "open.csv", index=False)
    (tmp_path / "case.json").write_text(json.dumps({"bought": row}))
    for name in ("open.csv", "case.json"):
        with warnings.catch_warnings(action="always"):
            assert main(["next", str(tmp_path / "m.cwcf"), str(tmp_path / name)]) == 0
        assert ": if the tests went out in the model's own rounds," in capsys.readouterr().err


class TwoSteps:
    """Like a cascade: a high iron is ill at once, but once sugar is in hand it alone decides."""

    iron, sugar = 2, 3

    def choose(self, state, terms):
        chosen = np.zeros_like(state.known)
        chosen[:, self.iron] = True
        chosen[:, self.sugar] = state.values[:, self.iron] <= 1
        return chosen & state.for_sale(terms)

    def classify(self, state, terms):
        label = state.known[:, self.sugar].astype(int)
        return Answer(label, np.eye(3)[label])

    def worth(self, state, terms):
        return np.full(state.values.shape, np.nan)

    def cut_points(self, feature):
        return np.ones(int(feature == self.iron))

    def describe(self, wording, terms):
        return ""


def test_the_final_reason_holds_for_a_new_case_that_would_stop_sooner():
    model = replace(ward.by_hand(), policy=TwoSteps())
    case = model.new_case(bought={IRON: 0.5, SUGAR: 1})
    assert (case.label, model.new_case(bought={IRON: 2}).label) == (MILD, ILL)
    assert case.reason().lines[-1] == f"The results that led here: {IRON} is at most 1."


def test_ask_speaks_the_users_words(tmp_path, capsys, monkeypatch):
    ward.in_own_words().save(tmp_path / "m.cwcf")
    monkeypatch.setattr("sys.stdin", io.StringIO("39\nFemale\nnowhere, really\n"))
    assert main(["ask", str(tmp_path / "m.cwcf")]) == 0
    said = capsys.readouterr()
    assert said.out.startswith(f"Answer: {WELL}\nSpent: 1.3\n")
    for prompt in ("Fever <i> (°C)? ", "Sex (female / male)? ", "Where does it hurt? (</option> /"):
        assert prompt in said.err
