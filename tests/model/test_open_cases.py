"""Tables of cases in progress that name no column."""

import numpy as np
import pandas as pd
import pytest

import cwcf
import ward


@pytest.mark.parametrize("rows", [[{}, {}], pd.DataFrame(index=[4, 7]), [{}, {ward.IRON: None}]])
def test_cases_that_have_just_begun_get_the_first_test(rows):
    steps = ward.by_hand().next_steps(rows)
    assert steps.next == [[ward.FEVER]] * 2 and not steps.spent.any() and not steps.done.any()


def test_columns_with_no_names_are_the_features_in_order():
    model = ward.by_hand()
    row = [39 if name == ward.FEVER else None for name in model.features]
    asked = model.new_case(bought={ward.FEVER: 39}).ask_all()
    assert model.next_steps(np.array([row], float)).next == [asked] != [[ward.FEVER]]
    with pytest.raises(cwcf.InputError, match="no names"):
        model.next_steps([row[:2]])
