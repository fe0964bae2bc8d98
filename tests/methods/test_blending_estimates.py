"""How `auto` weighs real rows against synthetic ones, when the two disagree about a candidate."""

from types import SimpleNamespace as Fields

import pytest

from cwcf.learners.auto import choice


@pytest.mark.parametrize(("pupil", "expected"), [("tree", -4 + 16 * 16 / 88), ("network", 4)])
def test_real_rows_refute_synthetic_ones_less_readily_for_a_network(monkeypatch, pupil, expected):
    """Real rows put the mixture 4 ahead and synthetic ones 12 behind, each with a variance of 16.

    For a tree, 16 squared passes 2.5 squared times 32 by 56, which is added to the synthetic rows'
    variance. For a network the limit is 2.5 squared times 48, so the two count alike.
    """
    monkeypatch.setattr(choice, "difference", lambda *_: (-4, 4))
    monkeypatch.setattr(choice, "is_written_out", lambda policy: policy == "tree")
    comparison = Fields(
        is_taught=True,
        search=Fields(blind_cost=100, terms=Fields(mistake=0)),
        _synthetic=None,
        _on=lambda _, policy: Fields(total_cost=42 if policy == "mixture" else 30),
    )
    judged = Fields(rows=Fields(x=range(1000)))
    gap = choice.Comparison._blended(comparison, judged, judged, "mixture", pupil)
    assert gap == pytest.approx(expected)
