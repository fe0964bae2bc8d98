"""The decision curve and the calibration line, against hand calculation and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

import cwcf
from blind_spot import asking, cases
from cwcf.evidence.calibration import calibration_line
from cwcf.evidence.decision_curve import net_benefits
from cwcf.evidence.intervals import Design

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")


def test_the_price_of_the_tests_is_in_the_decision_curve():
    evidence = cwcf.evaluate(asking("pain"), *cases(), asking("scan"), rivals=False)
    curve = evidence.to_dict()["decision_curve"]
    assert (curve["positive"], curve["stated_threshold"]) == (["ill"], 100 / (100 + 400))
    own, other = (
        dict(zip(curve["thresholds"], each, strict=True)) for each in curve["net_benefit"].values()
    )
    assert own[0.2] == pytest.approx(3 / 16 - 1 / 400) and other[0.2] == pytest.approx(
        1 / 4 - 20 / 400
    )
    assert own[0.04] == pytest.approx(1 / 4 - 3 / 4 * 4 / 96 - 1 / 400)  # it acts on everyone
    # At the stated threshold, net benefit is the total cost in other units.
    assert 400 * (other[0.2] - own[0.2]) == pytest.approx(evidence.comparison["difference"].iloc[1])


def test_net_benefit_with_weights_a_tie_and_stakes():
    risk, ill, half = np.array([0.5, 0.2, 0.6, 0.1]), np.array([1, 1, 0, 0]) > 0, np.array([0.5])
    assert net_benefits(risk, ill, np.array([3, 1, 1, 1]), half) == pytest.approx([(3 - 1) / 6])
    benefits = np.array([0.2, 5, 1, 1])  # the second is now worth acting on, and the first not
    assert net_benefits(risk, ill, np.ones(4), half, benefits) == pytest.approx([(5 - 1) / 4])


@pytest.mark.parametrize("visits", [1, 3])
def test_calibration_is_that_of_statsmodels(visits):
    random, groups = np.random.default_rng(0), np.arange(900) // visits
    log_odds, weights = 2 * random.normal(size=900), random.integers(1, 4, 900)
    ill = (random.random(900)[groups] < expit(0.5 + 0.6 * log_odds)).astype(float)
    line = calibration_line(expit(log_odds), ill > 0, weights, Design(groups))
    shared = {"family": sm.families.Binomial(), "var_weights": weights}
    for name, model in {
        "slope": sm.GLM(ill, sm.add_constant(log_odds), **shared),
        "intercept": sm.GLM(ill, np.ones(900), offset=log_odds, **shared),
    }.items():
        with pytest.warns(UserWarning, match="cov_type"):
            theirs = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
        assert line[name] == pytest.approx(theirs.params[-1])
        assert line[f"{name}_interval"] == pytest.approx(theirs.conf_int()[-1], abs=2e-3)


@pytest.mark.parametrize("stated", [[0, 0, 1, 1], [0.5] * 4, [0.1, 0.5, 0.5, 0.9]])
def test_a_slope_that_the_rows_do_not_determine_is_not_given(stated):
    line = calibration_line(np.array(stated), np.arange(4) > 1, np.ones(4), Design(np.arange(4)))
    assert line["slope"] is None and line["intercept"] == pytest.approx(0, abs=1e-6)
