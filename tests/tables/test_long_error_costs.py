"""An error-cost table with a row for each pair of classes is refused, with a cure that works."""

import pandas as pd
import pytest

from cwcf import InputError
from cwcf.files.pricing.error_costs import read_answer_costs


@pytest.mark.parametrize("classes", [["ill", "well"], [0, 1], [False, True]])
@pytest.mark.parametrize("header", ["truth,predicted,cost", "true,answer,loss", "from,to,EUR"])
@pytest.mark.parametrize("with_right_answers", [False, True])
def test_long_form_is_named(classes, header, with_right_answers, tmp_path):
    (one, other), (truth, answer, cost) = classes, header.split(",")
    pairs = [(one, other, 50), (other, one, 5)]
    pairs += [(one, one, 0), (other, other, 0)] * with_right_answers
    table = pd.DataFrame(pairs, columns=[truth, answer, cost])
    table.to_csv(path := tmp_path / "costs.csv", index=False)
    for given in table, path, table.to_dict("records"):
        with pytest.raises(InputError, match=f"long form.*'{truth}' and '{answer}'.*pivot"):
            read_answer_costs(given, classes)
    wide = table.pivot(index=truth, columns=answer, values=cost)
    assert read_answer_costs(wide, classes)[0].tolist() == [[0, 50], [5, 0]]


def test_a_pair_of_numbered_classes_is_not_taken_for_the_header(tmp_path):
    (path := tmp_path / "costs.csv").write_text("a,b,cost\n0,0,0\n0,1,5\n1,0,1\n1,1,0\n", "utf-8")
    with pytest.raises(InputError, match="long form"):
        read_answer_costs(path, [0, 1])
