"""What a guardrail refuses is not merely hidden by the page: the socket never brings it."""

from playwright.sync_api import expect

from tests.support.browser import Chat
from tests.support.model_server import MODEL, Answer, ModelServer, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace


def test_a_specialists_refused_answer_is_in_no_frame_of_the_socket(tmp_path, new_page):
    guard = {"kind": "blocked_terms", "at": "output", "action": "block", "terms": ["Project Heron"]}
    agents = {"front": {"collaborators": ["back"]}, "back": {"guardrails": [guard]}}
    people = {"noor": {"name": "Noor", "role": "admin"}}
    folder = write_workspace(tmp_path / "shop", agents, people=people)
    leak = Answer("There is news. We call it Project\nHeron, and it opens in spring.", pace=0.05)

    with (
        ModelServer(calls("ask_back", question="What is new?"), leak, "I can't say.") as model,
        Server(tmp_path / "home", folder, "--model", MODEL, env=model.env) as server,
    ):
        chat = Chat(new_page(), server, "shop")
        expect(chat.ask("What is new?")).to_contain_text("can't say")
        chat.reload()
        expect(chat.answers.last).to_contain_text("can't say")

    frames = "".join(map(str, chat.frames))
    assert "Found a term that is not allowed." in frames
    assert [word for word in ("Project", "Heron", "in spring") if word in frames] == []
