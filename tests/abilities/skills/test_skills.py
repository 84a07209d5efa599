import pytest

from chat_app.abilities.skills.skill_file import read_skill, skill_problems
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.loader import load_workspace
from tests.support.workspaces import converse, steps_of, write_workspace

SKILL = """---
name: refunds
description: >
  Cómo se hace una devolución.
  Úsala cuando pidan el dinero.
allowed-tools: Read
metadata: {version: 1.0}
---

Check the receipt first.

---
See references/terms.md.
"""
DESCRIPTION = "Cómo se hace una devolución. Úsala cuando pidan el dinero."


@pytest.fixture
def folder(tmp_path):
    files = {
        "skills/refunds/SKILL.md": SKILL,
        "skills/refunds/references/terms.md": "Thirty days.",
        "skills/refunds/scripts/pay.py": "raise SystemExit",
        "skills/payroll/SKILL.md": "---\nname: payroll\ndescription: Salaries.\n---\nSecret scales.",
    }
    return write_workspace(tmp_path / "shop", {"clerk": {"skills": ["refunds"]}}, files=files)


async def opened(desk, folder, *arguments):
    with FakeModel(clerk=[*(calls("open_skill", **each) for each in arguments), says("Done.")]) as model:
        turn = await (await converse(desk, folder, model)).ask("Refund me")
    return turn, model


async def test_a_model_sees_descriptions_and_opens_the_rest_when_it_needs_it(desk, folder):
    beside = [{"name": "refunds", "file": name} for name in ("./references/terms.md", "scripts\\pay.py")]
    turn, model = await opened(desk, folder, {"name": "refunds"}, *beside)
    skill, terms, script = (step.output for step in steps_of(turn, "tool"))
    assert f"- refunds: {DESCRIPTION}" in model.requests[0].instructions
    assert model.requests[0].facts.skills == {"refunds": DESCRIPTION}
    assert "receipt" not in model.requests[0].instructions
    assert skill["text"] == "Check the receipt first.\n\n---\nSee references/terms.md."
    assert skill["files"] == ["references/terms.md", "scripts/pay.py"]
    assert (terms["text"], script["text"]) == ("Thirty days.", "raise SystemExit")


async def test_nothing_outside_its_own_skills_can_be_opened(desk, folder):
    (folder / "skills/refunds/link.md").symlink_to(folder / "skills/payroll/SKILL.md")
    names = ["../payroll/SKILL.md", "link.md", str(folder / "clerk.yaml")]
    turn, model = await opened(
        desk, folder, {"name": "payroll"}, *({"name": "refunds", "file": n} for n in names)
    )
    assert [step.error.code for step in steps_of(turn, "tool")] == ["invalid_name", *["not_found"] * 3]
    assert "Secret" not in model.seen_by("clerk")


async def test_a_binary_file_beside_a_skill_is_a_clear_error(desk, folder):
    (folder / "skills/refunds/logo.png").write_bytes(bytes(range(256)) * 4)
    turn, _ = await opened(desk, folder, {"name": "refunds", "file": "logo.png"})
    assert "binary" in steps_of(turn, "tool")[0].error.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_skill_saved_on_windows_is_the_same_skill(folder, encoding):
    (folder / "skills/refunds/SKILL.md").write_bytes(SKILL.replace("\n", "\r\n").encode(encoding))
    assert read_skill(load_workspace(folder), "refunds").description == DESCRIPTION


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Just text.", "SKILL.md:1: a skill starts with"),
        ("---\nname: refunds\n", "SKILL.md:1: a skill starts with"),
        ("---\n---\n", "no description"),
        ("---\nname: refunds\n---\n", "no description"),
        ("---\nname: refunds\ndescription: [oops\n---\n", "SKILL.md:"),
        ("\0\0\0\0", "binary"),
    ],
)
async def test_a_malformed_skill_is_explained_and_the_conversation_goes_on(desk, folder, text, told):
    (folder / "skills/refunds/SKILL.md").write_text(text)
    [problem] = skill_problems(load_workspace(folder))
    turn, model = await opened(desk, folder)
    assert told in problem.headline
    assert turn.status == "completed"
    assert "“refunds” is malformed" in steps_of(turn, name="unavailable")[0].output
    assert not model.requests[0].tools


def test_a_name_that_is_not_the_folders_is_only_a_warning(folder):
    (folder / "skills/refunds/SKILL.md").write_text(SKILL.replace("name: refunds", "name: Refunds"), "utf-8")
    skill = read_skill(load_workspace(folder), "refunds")
    assert [(each.line, each.fix) for each in skill.warnings] == [(2, "Write name: refunds")]
