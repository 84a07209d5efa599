import re
from pathlib import Path
from typing import get_args

from ruamel.yaml import YAML

from chat_app.abilities.guardrails.kinds.personal_data import PERSONAL_DATA
from chat_app.workspace.definitions import Point, spec_class
from chat_app.workspace.guardrail_kinds import KINDS
from tests.support.guardrails import evidence, guardrail

PAGE = (Path(__file__).parents[3] / "docs" / "guardrails.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_table_is_the_one_that_check_enforces():
    assert f"| Kind | {' | '.join(f'`{point}`' for point in get_args(Point))} |" in PAGE
    for kind in KINDS:
        cells = (", ".join(spec_class(kind).actions.get(point, "–")) for point in get_args(Point))
        assert f"| `{kind}` | {' | '.join(cells)} |" in PAGE


def test_every_kind_of_personal_data_is_described():
    assert [kind for kind in PERSONAL_DATA if f"`{kind}`" not in PAGE] == []


async def test_the_examples_work():
    functions = {}
    exec(example("python"), functions)
    guards = [guardrail("custom", functions=functions, function="no_promises")]
    for fields in YAML(typ="safe").load(example("yaml"))["guardrails"]:
        assert fields["action"] in spec_class(fields["kind"]).actions[fields.pop("at")]
        guards.append(guardrail(**fields))
    text = "Buy stocks. I guarantee Project Heron pays $5 to 4111 1111 1111 1111."
    for guard in guards:
        assert not (await guard.check(text, evidence())).passed
