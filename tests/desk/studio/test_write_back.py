import pytest

from chat_app.desk.studio.releases import Stopped
from chat_app.workspace.changes import content
from chat_app.workspace.loader import load_workspace
from tests.support.studio import BILLING, edit, upload


def contents(agents):
    return {id: content(agent) for id, agent in agents.items()}


async def test_after_a_pull_the_files_say_what_the_studio_said_and_keep_their_comments(desk, folder, bea):
    awkward = ["007", "no", "null", "a: b #c", "*x", "- 'y' \"z\"", "\x07\u2028", "  入门 🎉\n\tnext"]
    made = await desk.drafts.create(bea, "shop", {"name": "True", "description": "~", "examples": awkward})
    await upload(desk, made, "año.md", b"Kettles boil.", new=True)
    await desk.documents.remove(bea, "shop", "rules", "returns.md")
    await edit(desk, made, knowledge=[made], limits={"decisions": 3}, instructions="One.\n\n  Two: # three")
    await edit(
        desk,
        "billing",
        tools=[],
        collaborators=["rules", {"agent": made, "when": "Kettles.", "relay": True}],
        guardrails=[
            {"kind": "personal_data", "action": "block"},
            {"kind": "blocked_terms", "terms": ["1.50"]},
        ],
    )
    drafts = desk.definitions.of("shop").written
    await desk.write_back.pull(bea, "shop")
    assert contents(load_workspace(folder).agents) == contents(drafts)
    assert (folder / "billing.yaml").read_text().startswith(BILLING.partition("tools")[0])
    assert [path.name for path in folder.glob("knowledge/*/*")] == ["año.md"]
    assert desk.definitions.of("shop").notes() == [] and await desk.write_back.pull(bea, "shop") == []


async def test_instructions_go_back_to_their_own_file_and_windows_line_ends_stay(desk, folder, bea):
    (folder / "policy.md").write_text("Old.")
    (folder / "billing.yaml").write_bytes(
        (BILLING + "instructions_file: policy.md\n").replace("\n", "\r\n").encode()
    )
    await edit(desk, "billing", instructions="New.", name="Accounts")
    assert await desk.write_back.pull(bea, "shop") == ["Wrote policy.md", "Wrote billing.yaml"]
    assert (folder / "policy.md").read_text() == "New.\n"
    assert b"name: Accounts\r\n" in (folder / "billing.yaml").read_bytes()


async def test_a_pull_over_a_clashing_file_shows_both_changes_and_loses_neither(desk, folder, bea):
    await edit(desk, "billing", name="From the Studio")
    await edit(desk, "rules", name="No conflict")
    await upload(desk, "rules", "returns.md", b"Uploaded.")
    (folder / "billing.yaml").write_text(BILLING.replace("name: Billing", "name: From the file"))
    (folder / "knowledge/rules/returns.md").write_text("Edited by hand.")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    with pytest.raises(Stopped, match=r"(?s)\+ From the file.*\+ From the Studio.*returns.md"):
        await desk.write_back.pull(bea, "shop")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    await desk.write_back.pull(bea, "shop", force=True)
    assert load_workspace(folder).agents["billing"].name == "From the Studio"
    assert "From the file" in (folder / ".billing.yaml.1.bak").read_text()
    assert (folder / "knowledge/rules/.returns.md.1.bak").read_text() == "Edited by hand."
