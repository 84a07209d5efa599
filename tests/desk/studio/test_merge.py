import pytest

from chat_app.desk.studio.releases import Stopped
from chat_app.workspace.changes import content
from chat_app.workspace.definitions import Agent
from chat_app.workspace.merge import merge_agents
from tests.support.studio import BILLING, edit


def agent(**fields):
    return Agent.model_validate({"name": "A", "description": "D", **fields})


def terms(*words, **more):
    return {"kind": "blocked_terms", "terms": list(words), **more}


async def served(desk):
    return (await desk.definitions.refresh("shop")).production.agents["billing"]


@pytest.mark.parametrize(
    ("key", "original", "ours", "theirs", "merged"),
    [
        ("tools", ["a", "b"], ["a", "b", "c"], ["b", "d"], ["b", "d", "c"]),
        ("tools", ["a", "b"], ["a"], ["b"], []),
        ("tools", [], ["a", "b"], ["b"], ["a", "b"]),
        ("fallback_models", ["a", "b"], ["b", "a"], ["a", "b", "c"], ["b", "a", "c"]),
        ("examples", ["a", "a"], ["a", "a", "b"], ["c", "a", "a"], ["c", "a", "a", "b"]),
        ("limits", {}, {"decisions": 3}, {"output_tokens": 9}, {"decisions": 3, "output_tokens": 9}),
        (
            "collaborators",
            [{"agent": "a"}],
            [{"agent": "a", "when": "W"}, {"agent": "b", "relay": True}],
            [{"agent": "a", "relay": True}, {"agent": "b", "when": "B"}, {"agent": "c"}],
            [
                {"agent": "a", "when": "W", "relay": True},
                {"agent": "b", "when": "B", "relay": True},
                {"agent": "c"},
            ],
        ),
        ("guardrails", [], [terms("a")], [terms("b")], [terms("b"), terms("a")]),
        (
            "guardrails",
            [terms("a"), terms("x")],
            [terms("x", "y")],
            [terms("a"), terms("x", "z", action="mask")],
            [terms("x", "z", "y", action="mask")],
        ),
    ],
)
def test_changes_to_different_items_are_both_kept(key, original, ours, theirs, merged):
    sides = (agent(**{key: value}) for value in (original, ours, theirs))
    assert merge_agents(*sides) == (agent(**{key: merged}), [])


@pytest.mark.parametrize(
    ("key", "original", "ours", "theirs"),
    [
        ("instructions", "A", "B", "C"),
        ("audience", ["staff", "board"], ["staff"], ["board"]),
        ("audience", ["staff", "board"], ["staff"], []),
        ("collaborators", [{"agent": "a"}], [], [{"agent": "a", "when": "W"}]),
        ("collaborators", [], [{"agent": "a", "when": "V"}], [{"agent": "a", "when": "W"}]),
        ("guardrails", [terms("a", "b")], [terms("a")], [terms("b")]),
        ("guardrails", [terms("a")], [terms("a", action="retry")], [terms("a", at=["input"])]),
    ],
)
def test_changes_that_cannot_both_hold_are_a_clash(key, original, ours, theirs):
    sides = (agent(**{key: value}) for value in (original, ours, theirs))
    assert merge_agents(*sides) == (agent(**{key: ours}), [key])


async def test_the_file_and_the_studio_are_merged_in_what_is_served_and_in_a_pull(desk, folder, bea):
    await edit(desk, "billing", name="Accounts", examples=["Studio?"])
    in_file = BILLING.replace(", refund_invoice", "") + "examples:\n- File?  # Asked often.\n"
    (folder / "billing.yaml").write_text(in_file)
    merged = await served(desk)
    assert (merged.name, merged.tools, merged.examples) == (
        "Accounts",
        ["find_invoice"],
        ["File?", "Studio?"],
    )
    assert await desk.write_back.pull(bea, "shop") == ["Wrote billing.yaml"]
    assert (folder / "billing.yaml").read_text() == in_file.replace("Billing", "Accounts") + "- Studio?\n"
    assert content(await served(desk)) == content(merged)


async def test_the_studio_can_undo_a_change_that_came_from_the_file(desk, folder):
    await edit(desk, "billing", name="Accounts")
    (folder / "billing.yaml").write_text(BILLING + "memory: true\n")
    await edit(desk, "billing", memory=False)
    assert not (await served(desk)).memory


async def test_a_save_takes_in_what_the_file_changed_while_the_form_was_open(desk, folder, bea):
    seen = await served(desk)
    (folder / "billing.yaml").write_text(BILLING + "memory: true\n")
    await desk.drafts.save(bea, "shop", seen, {"name": "Accounts", "memory": False})
    assert ((await served(desk)).name, (await served(desk)).memory) == ("Accounts", True)


async def test_a_clash_outlives_later_saves_and_force_gives_up_only_what_clashes(desk, folder, bea):
    await edit(desk, "billing", name="Accounts")
    (folder / "billing.yaml").write_text(BILLING.replace("Billing", "Money") + "examples: [A, B]\n")
    await edit(desk, "billing", examples=["B"], memory=True)
    with pytest.raises(Stopped, match=r"both changed name\."):
        await desk.write_back.pull(bea, "shop")
    await desk.write_back.pull(bea, "shop", force=True)
    wanted = BILLING.replace("Billing", "Accounts") + "examples: [B]\nmemory: true\n"
    assert (folder / "billing.yaml").read_text() == wanted


async def test_a_clash_ends_when_the_studio_agrees_with_the_file(desk, folder, bea):
    await edit(desk, "billing", name="Accounts", memory=True)
    (folder / "billing.yaml").write_text(BILLING.replace("Billing", "Money"))
    await edit(desk, "billing", name="Money")
    assert await desk.write_back.pull(bea, "shop") == ["Wrote billing.yaml"]


async def test_a_file_that_is_being_mended_is_not_written_over(desk, folder, bea):
    await edit(desk, "billing", name="Accounts")
    (folder / "billing.yaml").write_text(BILLING + "memori: true\n")
    with pytest.raises(Stopped, match="memori"):
        await desk.write_back.pull(bea, "shop", force=True)
    assert (folder / "billing.yaml").read_text().endswith("memori: true\n")
