import pytest

from chat_app.scenarios.data_changes import unexpected_changes
from chat_app.scenarios.values import as_written
from chat_app.workspace.yaml.document import parse_yaml

BEFORE = {
    "bills": {"1": {"state": "paid"}, "a.b": {"state": "paid"}},
    "stock": {"x": 3, "y": 3},
    "log": [{"n": 1}, {"n": 2}],
}
REFUNDED = {"state": "refunded", "why": "late"}


@pytest.mark.parametrize(
    ("changed", "expected", "may_change", "found"),
    [
        ({}, "{}", [], []),
        ({"stock": {"x": 2, "y": 3}}, "{}", [], ["stock.x"]),
        ({"stock": {"x": 2, "y": 1}}, "{stock.x: 2}", [], ["stock.y"]),
        ({"stock": {"x": 2}}, "{stock: {x: 2}}", [], ["stock.y"]),
        ({"stock": {"x": 2}}, "{stock: {x: 2, y: null}}", [], []),
        ({"stock": {"x": 2, "y": 1}}, "{}", ["stock"], []),
        ({"bills": BEFORE["bills"] | {"1": REFUNDED}}, "{bills.1.state: refunded}", [], []),
        ({"bills": BEFORE["bills"] | {"a.b": REFUNDED}}, "{bills: {a.b: {state: refunded}}}", [], []),
        ({"bills": BEFORE["bills"] | {"1": REFUNDED}}, "{}", ["bills.*.why"], ["bills.1.state"]),
        ({"bills": BEFORE["bills"] | {"2": REFUNDED}}, "{}", ["bills.*.why"], ["bills.2"]),
        ({"log": [{"n": 1}, {"n": 2}, {"n": 3}]}, "{log.-1.n: 3}", [], []),
        ({"log": [{"n": 3}, {"n": 1}, {"n": 2}]}, "{log: [{n: 3}]}", [], []),
        ({"log": [{"n": 1}, {"n": 2}, {"n": 3}, {"n": 3}]}, "{log: [{n: 3}]}", [], ["log.3"]),
        ({"log": [{"n": 2}]}, "{log: [{n: 2}]}", [], ["log.0"]),
        ({"log": []}, "{log: []}", [], []),
        ({"new": {"A": {"n": 1}, "B": {"n": 1}}}, "{new.A.n: 1}", [], ["new.B"]),
    ],
)
def test_only_the_records_that_are_named_may_change(changed, expected, may_change, found):
    wanted = as_written(parse_yaml(f"data: {expected}", "case").root)["data"]
    assert [each.path for each in unexpected_changes(BEFORE, BEFORE | changed, wanted, may_change)] == found
