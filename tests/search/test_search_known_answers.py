import numpy as np
import pytest

from search import SearchRules, search
from tests.search.known_cases import known_cases
from tests.search.table_model import TableModel


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-5)])
@pytest.mark.parametrize("case", known_cases("search_cases.json"))
def test_search_known_answers(case, dtype, tolerance):
    model = TableModel(case["nodes"], case["rewards"], case["L"], dtype)
    rules = SearchRules(case["simulations"], case["gamma"], unvisited=case["unvisited"])

    result = search(model.at(()), model, rules)

    expected = case["expected"]
    assert model.calls == expected["evaluations"]
    assert result.visits[0].tolist() == expected["root_visits"]
    assert (result.option_visits[0] if result.has_option[0] else None) == expected["option_visits"]
    assert result.values[0] == pytest.approx(expected["root_value"], abs=tolerance)
