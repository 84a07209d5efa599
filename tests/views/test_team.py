from itertools import combinations

import pytest

from chat_app.views.html import team_html
from chat_app.views.reader import Reader
from chat_app.views.team import draw, team
from chat_app.workspace.definitions import Person
from tests.support.turns import NOOR, agent, consulting_turn, workspace

COMPANY = workspace(
    agent("concierge", "billing", "payroll", "old"),
    agent("billing", "cards", "concierge"),
    agent("cards", "too_deep"),
    agent("too_deep"),
    agent("payroll", "pensions", audience=["staff"]),
    agent("pensions"),
    agent("old", archived=True),
    agent("alone"),
)


def test_a_person_sees_only_the_agents_that_can_work_for_them():
    assert list(team(COMPANY, NOOR).agents) == ["concierge", "billing", "cards"]
    assert "payroll" not in team_html(team(COMPANY, NOOR), Reader()).lower()
    assert "pensions" in team(COMPANY, Person(name="Eva", groups=["staff"])).agents


def test_a_builder_sees_them_all():
    assert set(team(COMPANY, None).agents) == set(COMPANY.agents)


def test_agents_light_up_as_a_turn_reaches_them():
    turn = consulting_turn(status="running")
    turn.steps[1].status, turn.steps[2].status = "completed", "failed"
    assert team(workspace(), NOOR, turn).states == {
        "concierge": "running",
        "billing": "done",
        "rules": "failed",
    }


@pytest.mark.parametrize("wide", [True, False])
def test_a_hundred_agents_with_shared_specialists_and_cycles_never_overlap(wide):
    agents = [agent(f"a{n}", *(f"a{(3 * n + k) % 100}" for k in (1, 2, 3))) for n in range(100)]
    drawing = draw(team(workspace(*agents), None), wide=wide)
    assert (len(drawing.boxes), len(drawing.arrows)) == (100, 300)
    assert all(box.x + box.width <= drawing.width and box.y < drawing.height for box in drawing.boxes)
    for one, other in combinations(drawing.boxes, 2):
        assert abs(one.y - other.y) >= drawing.box_height or abs(one.x - other.x) >= one.width


def test_the_picture_is_also_given_in_words():
    html = team_html(team(workspace(), NOOR), Reader("es"))
    assert "Concierge puede consultar a Billing y Rules." in html
