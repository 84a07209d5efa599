"""A kind of guardrail is one file and its catalogue lines. The trial runs in a copy of the package."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import chat_app
from chat_app.workspace.folders import bundled
from tests.support.workspaces import converse, steps_of, write_workspace

MAX_LENGTH = """
from pydantic import Field

from chat_app.engine.guardrail import Finding, RuleCheck
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import GuardrailSpec, at_every_point


class Settings(GuardrailSpec):
    actions = at_every_point("block", "warn", default="input")
    needs = ("characters",)

    characters: int | None = Field(default=None, gt=0)


class MaxLength(RuleCheck):
    spec: Settings

    def find(self, text, evidence):
        if len(text) > self.spec.characters:
            return Finding(t("guardrails.over_max_length", evidence.ctx.language))
"""
CATALOGUE_LINES = {
    "guardrails.over_max_length": "The text is too long.",
    "step.guardrail_name_max_length": "Maximum length",
    "studio.about_max_length": "Stops a long text.",
    "studio.key_characters": "Most characters",
}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python with a copy of the package that has the new kind."""
    copy = tmp_path_factory.mktemp("copy")
    package = shutil.copytree(Path(chat_app.__file__).parent, copy / "chat_app")
    shutil.copytree(bundled("public"), copy / "public")
    (package / "abilities/guardrails/kinds/max_length.py").write_text(MAX_LENGTH, encoding="utf-8")
    catalogue = package / "text/messages/en.toml"
    for key, english in CATALOGUE_LINES.items():
        area, name = key.split(".")
        text = catalogue.read_text(encoding="utf-8")
        catalogue.write_text(
            text.replace(f"[{area}]\n", f'[{area}]\n{name} = "{english}"\n'), encoding="utf-8"
        )

    def run(*arguments):
        path = os.pathsep.join(map(str, (copy, Path(__file__).parents[3])))
        env = os.environ | {"PYTHONPATH": path}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=copy, env=env, capture_output=True, encoding="utf-8")

    return run


def shop(folder, *guardrails, **keys):
    return write_workspace(folder / "shop", {"front": {"guardrails": guardrails}}, **keys)


def test_check_knows_the_new_kind_and_its_setting(python, tmp_path):
    folder = shop(
        tmp_path,
        {"kind": "max_length", "characters": "many"},
        {"kind": "max_length", "characters": 9, "action": "mask"},
        {"kind": "personal_data", "characters": 9},
        {"kind": "max_lenght"},
    )
    done = python("-m", "chat_app", "check", folder)

    told = " ".join((done.stdout + done.stderr).split())
    assert done.returncode == 2, told
    assert '"characters" must be a whole number' in told
    assert 'max_length cannot "mask" at "input"' in told
    assert 'personal_data makes no use of "characters"' in told
    assert 'Did you mean "max_length"?' in told


def test_loading_imports_only_the_kinds_that_are_used(python, tmp_path):
    folder = shop(tmp_path, {"kind": "max_length", "characters": 9})
    code = (
        "import pathlib, sys; from chat_app.workspace.loader import load_workspace;"
        "load_workspace(pathlib.Path(sys.argv[1]));"
        "print(*(name.split('.')[-1] for name in sys.modules if '.guardrails.kinds.' in name))"
    )
    done = python("-c", code, folder)

    assert done.stdout.split() == ["max_length"], done.stderr


def test_a_builder_adds_the_new_kind_in_the_studio_and_it_stops_a_long_message(python, tmp_path):
    done = python(__file__, shop(tmp_path, people={"bea": {"name": "Bea", "role": "builder"}}))

    assert done.stdout.splitlines() == ["completed", "blocked", "The text is too long."], done.stderr


async def add_it_in_the_studio_and_ask(folder):
    from chat_app.desk.config import Config, Mode
    from chat_app.desk.desk import Desk
    from chat_app.scenarios.fake_model import FakeModel, says
    from chat_app.web.app import create_app
    from tests.support.studio import Screen, publish

    async with Desk.open(Config(home=folder.parent / "home", database_url=None), Mode(local=True)) as desk:
        await desk.add_workspace(folder)
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(desk)),
            base_url="http://localhost",
            headers={"accept": "text/html", "accept-language": "en"},
            follow_redirects=True,
        ) as client:
            screen = Screen(client, await client.get("/studio/agents/front", params={"as": "bea"}))
            assert screen.soup.find("option", value="max_length").get_text() == "Maximum length"
            screen = await screen.press("Add: Guardrails", {"add_guardrail": "max_length"})
            assert "Stops a long text. Most characters" in screen.text
            screen = await screen.press("Save", {"guardrails.0.characters": "0"})
            assert screen.error("guardrails.0.characters")
            screen = await screen.press("Save", {"guardrails.0.characters": "9"})
            assert screen.value("guardrails.0.characters") == "9"
        await publish(desk, "front")
        chat = await converse(desk, folder, FakeModel(front=[says("Hello.")]))
        short, long = await chat.ask("Hi."), await chat.ask("Good morning to you.")
        print(short.status, long.status, steps_of(long, "guardrail", "max_length")[0].output, sep="\n")


if __name__ == "__main__":
    asyncio.run(add_it_in_the_studio_and_ask(Path(sys.argv[1])))
