import re
from pathlib import Path

import pytest

from chat_app import ToolError
from chat_app.workspace.definitions import Agent, Collaborator, WorkspaceSettings
from chat_app.workspace.tools.tool import Options

DOCS = Path(__file__).parents[2] / "docs"
WORKSPACES, TOOLS = ((DOCS / f"{name}.md").read_text(encoding="utf-8") for name in ("workspaces", "tools"))


def files_in(page):
    return {name: text for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", page, re.DOTALL)}


def test_the_example_team_loads_and_the_example_mistake_is_what_check_prints(load, mistakes_in):
    files = files_in(WORKSPACES) | {"support.yaml": None}
    assert list(load(files).agents) == ["assistant", "billing", "payroll"]
    (mistake,) = mistakes_in(files | {"assistant.yaml": files["assistant.yaml"].replace("billing", "biling")})
    assert str(mistake) in WORKSPACES


async def test_the_example_tools_do_what_the_page_says(load, ctx):
    quote, book = load(files_in(TOOLS)).tools.values()
    arguments = quote.read_arguments({"room": "The small room", "hours": 9})
    assert quote.sentence(arguments, await quote.run(ctx, arguments), "en") == "9 hours in focus cost 225.00."
    assert await book.approver(ctx, arguments) == "operator"
    assert await book.preview_text(ctx, arguments) == "Charge 225.00 to Noor."
    ctx.data["taken"] = []
    assert await book.run(ctx, arguments) == "Booked."
    with pytest.raises(ToolError, match="taken"):
        await book.run(ctx, arguments)


def test_every_key_and_option_is_documented():
    keys = {key for model in (Agent, Collaborator, WorkspaceSettings) for key in model.model_fields}
    assert [key for key in keys - set(Agent.unwritten) if f"`{key}`" not in WORKSPACES] == []
    assert [option for option in Options.__annotations__ if f"`{option}`" not in TOOLS] == []
