"""Reading and writing a protocol as YAML. Nothing here is fitted."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import cwcf
from cwcf.core.conditions import Bound, Values
from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.tables.schema import Schema
from cwcf.plans.outlining import describe
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Order
from cwcf.plans.wording import Wording
from cwcf.plans.working_in import worked_in
from cwcf.plans.written.draft import drafted
from cwcf.plans.written.paths import checked_paths
from cwcf.plans.written.source import read_protocol
from cwcf.plans.written.writing import as_yaml
from random_plans import random_rows, random_terms, random_tree
from readers import follow_text

SCHEMA = Schema(["age", "sex", "TSH", "TT4", "scan"], [None, ["f", "m"], None, None, None])
WORDING = Wording(SCHEMA, ["no", "yes", "refer"])
TERMS = replace(
    Terms.plain([0, 1, 10, 20, 40], 100, 2),
    delayed=(2, 3),
    requires=((4, 0, Values(low=Bound(55))),),
)


def read(text, terms=TERMS, wording=WORDING):
    draft = drafted(read_protocol(text), wording, 2)
    checked_paths(draft, wording, terms)
    return draft


def walked(text, rows, **options):
    out = replay(read(text, **options).plan, TERMS, np.array(rows, float))
    return [
        (WORDING.answer(a), b, c) for a, b, c in zip(out.label, out.spent, out.waits, strict=True)
    ]


GUIDELINE = """\
if: TSH <= 0.006
then: no
else:
  order: [TT4, sex]
  if: TT4 < 0.05 and age > 55
  then: yes
  else: no
  unavailable: refer
unavailable: refer
"""
ROWS = [[60, 0, 0.006, 0, 0], [60, 0, 1, 0.04, 0], [60, 0, 1, 0.05, 0], [60, 0, 1, np.nan, 0]]
BY_HAND = [("no", 10, 1), ("yes", 31, 2), ("no", 31, 2), ("refer", 11, 1)]


def test_each_path_gets_and_pays_what_is_written():
    assert walked(GUIDELINE, ROWS) == BY_HAND


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n# Schilddrüse\n{text}---\n".encode(),
        lambda text: text.replace("  ", "\xa0\xa0").replace("<=", "≤").encode(),
        lambda text: text.upper().replace("[", "").replace("]", "").rstrip().encode(),
    ],
)
def test_a_file_as_people_save_it(saved, tmp_path):
    (tmp_path / "ours.yaml").write_bytes(saved(GUIDELINE))
    assert walked(tmp_path / "ours.yaml", ROWS) == BY_HAND


def test_a_mapping_in_the_users_own_words():
    words = [OwnWords("Age", "years"), OwnWords("Sex", levels={"f": "woman"}), *[OwnWords()] * 3]
    words[2] = OwnWords("Thyrotropin")
    step = {"if": "Thyrotropin > 4", "then": "yes", "else": "no"}
    given = {"if": "Sex = woman and Age >= 60 years", "then": step, "else": "no"}
    rows = [[60, 0, 5, 0, 0], [59, 0, 5, 0, 0], [60, 1, 5, 0, 0]]
    found = walked(given, rows, wording=replace(WORDING, own_words=words))
    assert found == [("yes", 11, 1), ("no", 1, 0), ("no", 1, 0)]
    with pytest.raises(
        cwcf.InputError, match=r"protocol\['then'\]\['else'\]: 'maybe' is not an answer"
    ):
        read({"order": ["age"], "then": step | {"if": "TSH > 4", "else": "maybe"}})


def test_and_and_or_get_no_more_than_they_need_and_are_settled_if_they_can_be():
    text = "if: age > 0 and sex = m or TSH > 0 and TT4 > 0\nthen: yes\nelse: no\nunavailable: refer"
    rows = np.array([[*row, 0] for row in itertools.product([0, 1, np.nan], repeat=4)])
    out = replay(read(text).plan, TERMS, rows)
    for row, label, asked_at in zip(rows, out.label, out.asked_at, strict=True):
        a, b, c, d = np.nan_to_num(row[:4], nan=0.5)  # three-valued logic, with 0.5 for unknown
        assert label == {0: 0, 1: 1, 0.5: 2}[max(min(a, b), min(c, d))]
        last_matters = len({max(min(a, b), min(c, result)) for result in (0, 1)}) > 1
        needed = [True, a > 0, min(a, b) < 1, last_matters, False]
        assert (asked_at >= 0).tolist() == needed


def test_a_class_named_learn_has_a_way_out():
    wording = replace(WORDING, answers=["no", "learn"])
    with pytest.warns(cwcf.CwcfWarning, match="line 4: .* write `answer: learn`"):
        draft = read("if: age > 1\nthen:\n  answer: learn\nelse: learn", wording=wording)
    assert replay(draft.plan, TERMS, np.full((1, 5), 2.0)).label == 1 and draft.has_learn


def steps(*lines):
    return "\n".join(lines) + "\n"


THEN_ELSE = "then: yes", "else: no"
LAB = steps("if: TSH > 1", "then: yes", "else:", "  if: TT4 > 1", "  then: yes", "  else: no")


@pytest.mark.parametrize(
    ("text", "changes", "words"),
    [
        (
            steps("if: TSJ > 1", *THEN_ELSE),
            {},
            "line 1: 'TSJ' is not a feature. Did you mean 'TSH'",
        ),
        (steps("#", "if: sex = x", *THEN_ELSE), {}, "line 2: .*'x'.*Valid: f, m"),
        (steps("order: [TSH, T4]", "then: no"), {}, "line 1: 'T4' is not a feature"),
        (steps("if: age > 1", "then: yes"), {}, "line 1: this `if` has no `else`.*else: learn"),
        (steps("if: age > 1", "then:", "else: no"), {}, "line 2: nothing stands here"),
        (steps("if: age > 1", "then: yes", "els: no"), {}, "line 3: .*Did you mean 'else'"),
        (steps("if: age > 1", "then: ill", "else: no"), {}, "line 2: 'ill' is not an answer"),
        (steps("if: age > 1", "then:", "if: TSH > 1"), {}, "line 3: .*`if` twice.*indent"),
        (steps("if: age > 1", "then: >50K", "else: no"), {}, "line 2 is not YAML.*quotes"),
        (steps("if: age > 1", "then:", "\tif: TSH > 1"), {}, "line 3 is not YAML.*tabs"),
        (steps("if: age > 1", "then: 'yes", "else: no"), {}, "line 2 is not YAML.*Close"),
        (steps("if: age > 1", "then:yes", "else: no"), {}, "line 2 is not YAML.*space after"),
        (steps("- if: age > 1"), {}, "line 1: a step is not a list"),
        (steps("if: !!python/name:os.getcwd x"), {}, "line 1: tags are not read"),
        (steps("&a", "if: age > 1", "then: *a", "else: no"), {}, "line 3: no finished step"),
        (steps("# only this"), {}, "is empty"),
        (LAB, {"budget": 29}, "line 4: with TT4, this path costs 30, and the budget is 29"),
        (LAB, {"budget": 30, "mandatory": (1,)}, "line 4: .*costs 31, counting the mandatory"),
        (LAB, {"max_waits": 1}, "line 4: with TT4, this path waits 2 .* one `order`"),
        (steps("if: scan > 1", *THEN_ELSE), {}, "line 1: .*age is above 55.* without age"),
        (steps("if: age <= 50 and scan > 1", *THEN_ELSE), {}, "line 1: .*never so in this branch"),
    ],
)
def test_a_mistake_is_told_with_its_line_and_its_cure(text, changes, words):
    with pytest.raises(cwcf.InputError, match=words):
        read(text, replace(TERMS, **changes))


def test_a_protocol_that_just_fits_its_limits_is_taken():
    read(f"order: [TSH, TT4]\n{LAB}", replace(TERMS, budget=30, max_waits=1))
    read(steps("if: age > 55 and scan > 1", *THEN_ELSE), replace(TERMS, budget=40))


def nested(depth):
    step = "no"
    for _ in range(depth):
        step = {"if": "age > 1", "then": "yes", "else": step}
    return step


def test_what_is_too_large_or_too_deep_is_refused(tmp_path):
    laughs = "no"
    for _ in range(40):
        laughs = {"if": "age > 1", "then": laughs, "else": laughs}
    circle = {"if": "age > 1", "then": "yes"}
    circle["else"] = circle
    (tmp_path / "large.yaml").write_text("#" * 1_000_001)
    for given, words in [
        (laughs, "with its aliases"),
        (circle, "100 deep"),
        (nested(101), "100 deep"),
        ("[" * 100_000 + "\n", "100 deep"),
        (nested(99) | {"if": "age > 1 and age > 2 and age > 3"}, "100 comparisons"),
        (tmp_path / "large.yaml", "1,000,000 bytes"),
        (tmp_path / "none.yaml", "Check the path"),
    ]:
        with pytest.raises(cwcf.InputError, match=words):
            read(given)
    assert len(read(nested(100)).open) == 100


def test_random_protocols_come_back_with_the_same_answers_bills_and_waits():
    names = ["a: b", "x and y", "#1", "[t]", 'q"', "größe <5"]
    levels = [None, ["no", "1, or 2", "null"], None, ["*", "yes", "(any other)"], None, None]
    wording = Wording(Schema(names, levels, ordered=(1,), dates=(4,)), ["learn", ">50K", False])
    random = np.random.default_rng(0)
    for _ in range(25):
        tree = Plan(random_tree(random)).changed(
            lambda step: replace(step, delayed_last=False) if isinstance(step, Order) else step
        )
        terms, x = random_terms(random), random_rows(random, 100)
        again = drafted(read_protocol(as_yaml(tree, wording, terms, "About\nit")), wording, 3).plan
        found, expected = replay(again, terms, x), replay(tree, terms, x)
        for name in ("label", "spent", "waits", "asked_at"):
            assert np.array_equal(getattr(found, name), getattr(expected, name)), name


def test_a_chain_of_conditions_is_not_written_out_once_for_each_way_to_it():
    """Three ways lead to each `else`, which would make 3 ** 10 copies of the last."""
    names, step = [f"t{number}" for number in range(20)], "no"
    for a, b in zip(names[::2], names[1::2], strict=True):
        step = {"if": f"{a} > 1 and {b} > 1", "then": "yes", "else": step, "unavailable": "refer"}
    wording = replace(WORDING, schema=Schema(names, [None] * 20))
    terms = Terms.plain(np.ones(20), 100, 2, budget=20)
    plan = read(step, terms, wording).plan
    text = describe(plan, wording, terms)
    assert len(text.splitlines()) < 250 and len(worked_in(plan, terms).steps) < 100
    x = np.random.default_rng(0).choice([0, 2, np.nan], (200, 20), p=[0.65, 0.25, 0.1])
    out = replay(plan, terms, x)
    for row, label, bought in zip(x.tolist(), out.label, out.bought, strict=True):
        told = {name: None if np.isnan(own) else own for name, own in zip(names, row, strict=True)}
        answer, clerk = follow_text(text, {}, [], told)
        assert (answer, clerk.bought) == (wording.answer(label), set(np.array(names)[bought]))
