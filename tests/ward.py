"""A ward's table with names that look like markup, and models of it to hand over."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import cwcf
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.learners.bands.policy import Bands
from cwcf.learners.panel.policy import Panel
from cwcf.learners.protocol.policy import LEAF, ProtocolTree
from cwcf.learners.running_score.policy import RunningScore, Stage
from cwcf.learners.running_score.scorecard import Scorecard
from sizes import sizes

FEVER, PAIN, IRON, SUGAR = "<script>alert(1)</script>", 'a"b', "iron & <b>", "Zucker (größe)"
SMOKER, SEEN, SCAN = "smoker", "seen", "{nb} $scan"
PAINS = ["</option>", "it's", "none"]
ILL, MILD, WELL = "</script><img src=x onerror=alert(2)>", "mild]]>", "well"
PRICES = pd.DataFrame(
    {
        "feature": [FEVER, PAIN, IRON, SUGAR, SMOKER, SEEN, SCAN],
        "price": [0.1, 0.2, 3, 4, 1, 0, 12],
        "group": [None, None, "blood", "blood", None, None, None],
        "group_fee": [None, None, 2, 2, None, None, None],
        "delayed": ["no", "no", "yes", "yes", "no", "no", "yes"],
    }
)
REFER = {
    true: {each: 300 * (each != true) for each in (ILL, MILD, WELL)} for true in (ILL, MILD, WELL)
}
TERMS = {
    "plain": {},
    "budget": {"budget": 10},
    "one wait": {"max_waits": 1},
    "refer": {"error_cost": {true: row | {"refer": 60} for true, row in REFER.items()}},
    "bundle": {"prices": PRICES.assign(price=[0.1, 0.2, 0, 0, 1, 0, 12], delayed="no")},
    "rules": {
        "prices": PRICES.assign(
            requires=[None, None, FEVER, None, None, None, f"{SMOKER}=1"],
            mandatory=["no", "yes", "no", "yes", "no", "no", "no"],
        ),
        "budget": 20,
    },
}


def table(rows):
    random = np.random.default_rng(0)
    level = random.integers(3, size=rows)

    def measured(strength):
        return (strength * level + random.normal(size=rows)).round(1)

    X = pd.DataFrame(
        {
            FEVER: 37 + measured(0.8),
            PAIN: np.array(PAINS)[random.binomial(2, 0.2 + 0.3 * level)],
            IRON: measured(1.2),
            SUGAR: measured(1.2),
            SMOKER: random.binomial(1, 0.2 + 0.3 * level),
            SEEN: pd.Timestamp("2024-01-01") + pd.to_timedelta((30 * measured(0.8)).round(), "D"),
            SCAN: measured(3),
        }
    )
    return X.mask(random.random(X.shape) < 0.05), np.array([WELL, MILD, ILL])[level]


def fitted(method, terms="plain"):
    return _with_terms(method, terms) if TERMS[terms] else _fitted(method)


@cache
@sizes("teacher", "trees")
def _with_terms(method, terms):
    return _fitted(method).with_terms(**TERMS[terms])


@cache
@sizes("teacher", "trees")
def _fitted(method):
    estimator = cwcf.CostAwareClassifier(PRICES, 300, method=method, effort=0.1, max_leaves=12)
    return estimator.fit(*table(400)).model_


def with_tree(model, tree):
    """`tree` is a class, or (feature, cut or low levels, low, high, unavailable, *ordered too)."""
    names, nodes = model.features, []

    def add(node, share):
        own = {"feature": LEAF, "threshold": np.inf, "children": [0, 0, 0], "share": share}
        own |= {"low_levels": np.zeros(len(PAINS), bool), "order": np.zeros(len(names), bool)}
        own |= {"proba": np.full(3, 1 / 3), "saving": 1.0}
        nodes.append(own)
        number = len(nodes) - 1
        if not isinstance(node, tuple):
            own["proba"] = np.where(model.classes == node, 0.8, 0.1)
            return number
        name, cut, *children = node[:5]
        own["feature"], own["order"] = names.index(name), np.isin(names, [name, *node[5:]])
        own |= {"low_levels": np.isin(PAINS, cut)} if isinstance(cut, list) else {"threshold": cut}
        parts = zip(children, (0.5, 0.4, 0.1), strict=True)
        own["children"] = [add(child, share * part) for child, part in parts]
        return number

    add(tree, 1.0)
    arrays = {key: np.array([node[key] for node in nodes]) for key in nodes[0]}
    return replace(model, policy=ProtocolTree(**arrays, categories=model.schema.categories))


@cache
def by_hand():
    """A protocol whose answers and bills can be worked out on paper."""
    blood = (IRON, 1.5, (SUGAR, 2.0, WELL, MILD, WELL), ILL, MILD, SUGAR)
    pain = (PAIN, ["none"], (SMOKER, 0.5, WELL, MILD, WELL), blood, MILD)
    return with_tree(fitted("protocol"), (FEVER, 37.5, WELL, pain, blood))


def under(model, **changes):
    """The same policy under other terms, with no new search."""
    return replace(model, goal=model.goal.changed(model.schema, model.classes, **changes))


WORDS = {
    "label": ["Fever <i>", "Pain", "Serum iron", None, "Sex", None, None],
    "unit": ["°C", None, "<u>mg", None, None, None, None],
    "question": [None, "Where does it hurt?", None, None, None, None, None],
    "levels": [
        None,
        "none=nowhere, really;it's=<s>here",
        None,
        None,
        "0=female;1=male",
        None,
        None,
    ],
}


@cache
def in_own_words():
    """One wait is allowed, and each sex has its own lab tests. Only women are asked about pain."""
    women = (PAIN, ["none"], WELL, (IRON, 1.5, WELL, ILL, MILD, SUGAR), MILD)
    men = (IRON, 1.0, (SCAN, 2.0, WELL, MILD, WELL), ILL, MILD, SCAN)
    tree = (FEVER, 37.5, WELL, (SMOKER, 0.5, women, men, MILD), MILD)
    prices = PRICES.assign(requires=[None, f"{SMOKER}=0", *[None] * 5], **WORDS)
    return under(with_tree(fitted("protocol"), tree), prices=prices, max_waits=1)


@cache
def limited(budget=15, max_waits=1):
    """A man gets iron, and then sugar or a scan. Only men get scans, and only women are asked."""
    women = (PAIN, ["none"], WELL, (IRON, 1.5, WELL, ILL, MILD, SUGAR), MILD)
    men = (IRON, 1.0, (SUGAR, 2.0, WELL, MILD, WELL), ILL, (SCAN, 2.0, WELL, MILD, WELL))
    tree = (FEVER, 37.5, WELL, (SMOKER, 0.5, women, men, MILD), MILD)
    prices = PRICES.assign(requires=[None, f"{SMOKER}=0", *[None] * 4, f"{SMOKER}=1"], **WORDS)
    limits = {"budget": budget, "max_waits": max_waits}
    return under(with_tree(fitted("protocol"), tree), prices=prices, **limits)


@cache
@sizes("teacher", "trees")
def scorecard(classes):
    """A panel with points for a number, a category and a flag."""
    X, y = table(400)
    y = y if classes == 3 else np.where(y == WELL, WELL, ILL)
    estimator = cwcf.CostAwareClassifier(PRICES, 300, method="panel", effort=0.1)
    model = fitted("panel") if classes == 3 else estimator.fit(X, y).model_
    random, names = np.random.default_rng(0), [FEVER, PAIN, SMOKER]
    points = [random.integers(-15, 15, (bands, classes)) for bands in (3, 3, 2)]
    for each in points:
        each[:, 0] *= classes > 2  # of two classes, only the second has points
    cuts, prior = [np.array([37.0, 38.2]), None, np.array([0.5])], np.arange(classes) + 2.0
    card = Scorecard(list(map(model.features.index, names)), cuts, points, prior / prior.sum())
    return replace(model, policy=Panel(np.isin(model.features, names), card, 1.0))


@cache
def running_score(classes):
    """Three steps. Beyond three classes it keeps the ward's features, with made-up classes."""
    model = scorecard(min(classes, 3))
    if classes > 3:
        costs = 300 * (1 - np.eye(classes))
        goal = replace(model.goal, error_costs=costs)
        labels = np.array([f"type {name}" for name in "abcdefgh"[:classes]])
        model = replace(model, classes=labels, goal=goal, acting_loss=ErrorMatrix(costs))
    random, stages, prior = np.random.default_rng(1), [], np.full(classes, 1 / classes)
    steps = [(FEVER, np.array([37.0, 38.2]), 14), (PAIN, None, 9), (IRON, np.array([0.5, 2.0]), 0)]
    for name, cuts, lead in steps:
        points = random.integers(-12, 13, (3, classes))
        points[:, 0] *= classes > 2
        leads = np.full(classes, float(lead)), np.zeros(classes)
        answers, halves = np.tile(np.arange(classes), (2, 1)), np.full((2, classes), 0.1)
        place = [model.features.index(name)]
        stages.append(
            Stage(place, [cuts], [points], *leads, answers, prior, 10.0, halves, halves, 1.0)
        )
    asks_for = np.isin(model.features, [name for name, *_ in steps])
    return replace(model, policy=RunningScore(np.arange(classes), stages, prior, asks_for))


@cache
@sizes("teacher", "trees")
def estimate(error_cost=100):
    """A running estimate of a number. With "amount" as its error cost, it has stakes."""
    X, y = table(400)
    score = (y != WELL) * 5.0 + (y == ILL) * 5 + np.random.default_rng(1).normal(size=len(y))
    prices = PRICES
    if error_cost == "amount":
        X["amount"] = np.geomspace(0.1, 300, len(X)).round(1)
        prices = pd.concat([PRICES, pd.DataFrame({"feature": ["amount"], "price": 0})])
    limits = {"budget": 15, "max_waits": 1}
    estimator = cwcf.CostAwareRegressor(
        prices, error_cost, method="running_score", effort=0.05, **limits
    )
    return estimator.fit(X, score).model_


@cache
@sizes("teacher", "trees")
def written():
    """A guideline as its user would write it, with a threshold that is not included and a date."""
    lab = {"if": "scan >= 2", "then": ILL, "else": MILD, "unavailable": MILD}
    late = {"if": "seen < 2024-02-01", "then": WELL, "else": lab, "unavailable": lab}
    guideline = {"if": "fever > 37.5", "then": late, "else": WELL, "unavailable": WELL}
    X, y = table(200)
    names = {FEVER: "fever", SCAN: "scan"}
    prices = PRICES.replace({"feature": names})
    estimator = cwcf.CostAwareClassifier(prices, 300, protocol=guideline, effort=0.05)
    return estimator.fit(X.rename(columns=names), y).model_


def renamed(model, classes, features):
    classes = np.array(classes[: len(model.classes)])
    return replace(model, classes=classes, schema=replace(model.schema, features=features))


@cache
@sizes("teacher", "trees")
def with_conditions():
    """`and`, `or`, and prerequisites that are a range and a list."""
    requires = [None, None, f'"{FEVER}">=37.5;"{FEVER}"<39', None, None, None, f"{PAIN} != none"]
    scan = {"order": [PAIN], "then": {"if": f"{SCAN} < 2", "then": MILD, "else": ILL}}
    scan["then"]["unavailable"] = WELL
    ours = {"if": f'"{FEVER}" < 37.5 or "{IRON}" >= 1.5 and {SMOKER} = no', "then": WELL}
    ours |= {"else": scan, "unavailable": scan}
    estimator = cwcf.CostAwareClassifier(PRICES.assign(requires=requires), 300, protocol=ours)
    return estimator.fit(*table(400)).model_


@cache
def scorecards_by_band():
    """Two scorecards with tilted probabilities, as a mean budget may mix them."""
    panel, model = scorecard(3).policy, scorecard(3)
    card = replace(panel.classifier, points=[-own for own in panel.classifier.points])
    both, tilts = [panel, replace(panel, classifier=card)], np.array([[1, 2, 3], [3, 1, 0.5]])
    bands = Bands(model.features.index(IRON), np.array([1.0]), [], both, [1, 2], 0, tilts)
    return replace(model, policy=replace(bands, features=len(model.features)))


def random_rows(model, count):
    """Dicts as JSON would hold them, a date as ISO text. Values crowd on and beside thresholds."""
    random, columns = np.random.default_rng(1), {}
    for place, name in enumerate(model.features):
        if levels := model.schema.levels[place]:
            values = random.choice(levels, count)
        elif place in model.schema.flags:
            values = random.integers(2, size=count)
        else:
            values = random.uniform(*model.ranges[name], count)
            if len(cuts := model.acting_policy.cut_points(place)):
                near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -1e9)])
                if place in model.schema.dates:
                    near = np.concatenate([cuts - 1, cuts, cuts + 1])
                values = np.where(random.random(count) < 0.5, random.choice(near, count), values)
            if place in model.schema.dates:
                values = values.astype(int).astype("datetime64[D]").astype(str)
        holes = random.random(count) < 0.15
        columns[name] = [
            None if hole else x for x, hole in zip(values.tolist(), holes, strict=True)
        ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
