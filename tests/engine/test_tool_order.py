from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, write_workspace

TOOLS = '''
@tool
def manual() -> str:
    """A result so long that it is cut."""
    return "word " * 50_000
'''


async def test_tools_and_prompts_keep_the_order_that_caches_and_recordings_rely_on(desk, tmp_path):
    front = {"tools": ["manual"], "collaborators": ["back"], "hand_off": True, "memory": True}
    front |= {"files": "read", "skills": ["returns"], "knowledge": ["help"]}
    folder = write_workspace(tmp_path / "shop", {"front": front, "back": {}}, TOOLS)
    for path, text in {
        "skills/returns/SKILL.md": "---\nname: returns\ndescription: Returns.\n---\nBe kind.",
        "knowledge/help/hours.md": "We close at five.",
    }.items():
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_text(text)
    with FakeModel(front=[calls("manual"), says("Done.")]) as model:
        await (await converse(desk, folder, model)).ask("Hello")

    request = model.requests_of("front")[1]
    assert [tool.name for tool in request.tools] == [
        *("search_docs", "open_skill", "list_files", "search_files", "read_file", "remember", "forget"),
        *("manual", "ask_back", "hand_off", "read_more"),
    ]
    openings = ("You have documents", "You have these skills", "a folder of files", "You keep notes")
    places = [request.instructions.index(opening) for opening in openings]
    assert places == sorted(places)
