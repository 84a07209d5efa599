import pytest

from tests.support.command import frontdesk
from tests.support.model_server import MODEL, ModelServer, calls, refuses
from tests.support.workspaces import write_workspace

TOOLS = '''
print("Loading the tools")

@tool(needs_approval=True, local=True)
def pay(amount: int) -> dict:
    """Pay."""
    print("Paying")
    return {"paid": amount}
'''


@pytest.fixture
def bank(tmp_path):
    agents = {"teller": {"tools": ["pay"], "collaborators": ["vault"]}, "vault": {"audience": ["staff"]}}
    return write_workspace(tmp_path / "bank", agents, TOOLS, people={"ada": {"name": "Ada"}})


def test_a_turn_waits_in_one_process_and_is_decided_once_in_another(bank):
    with ModelServer(calls("pay", amount=5), "Paid.") as server:
        asked = frontdesk("ask", bank, "Pay 5", "--model", MODEL, "--json", env=server.env)
        [card] = asked.lines[0]["approvals"]
        decided, repeated = (
            frontdesk("decide", card["id"], "approve", "--json", env=server.env) for _ in "12"
        )

    assert (asked.returncode, asked.lines[0]["status"], card["input"]) == (0, "waiting", {"amount": 5})
    [turn] = decided.lines
    assert (decided.returncode, turn["answer"], turn["task_success"]) == (0, "Paid.", True)
    assert [(step["kind"], step["output"]) for step in turn["steps"]] == [
        ("model", {"text": "", "tool_calls": [{"name": "pay", "arguments": {"amount": 5}}]}),
        ("tool", {"paid": 5}),
        ("model", {"text": "Paid.", "tool_calls": []}),
    ]
    assert (repeated.returncode, repeated.stdout) == (2, "")
    assert "already approved" in repeated.stderr


def test_messages_share_a_thread_unless_each_and_may_come_from_a_windows_file(bank):
    with ModelServer(lambda request: f"Heard {request.question}") as server:
        typed = "uno\r\n\r\nañejo 好\r\n".encode("utf-16")
        shared, each = (
            frontdesk("ask", bank, "-", "--model", MODEL, "--json", *flag, stdin=typed, env=server.env).lines
            for flag in ([], ["--each"])
        )
    assert [turn["answer"] for turn in shared] == ["Heard uno", "Heard añejo 好"]
    assert [len({turn["thread"] for turn in turns}) for turns in (shared, each)] == [1, 2]


def test_a_failed_turn_exits_1_with_a_sentence(bank):
    with ModelServer(refuses(401, "no")) as server:
        done = frontdesk("ask", bank, "Hi", "--model", MODEL, env=server.env)
    assert done.returncode == 1
    assert "refused the API key" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--as", "zed"], {}, "Its people are: ada"),
        (["--agent", "vault"], {}, "You can talk to: teller."),
        (["--thread", "nope"], {}, "no conversation"),
        (["--as", "ada", "--draft"], {}, "builder"),
        ([], {"FRONTDESK_RETRIES": "many"}, "FRONTDESK_RETRIES"),
    ],
)
def test_a_mistake_in_the_command_exits_2_and_names_the_cause(bank, arguments, env, cause):
    done = frontdesk("ask", bank, "Hi", "--json", *arguments, env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["ask", "hotel", "Can I bring my dog?"]])
def test_help_and_an_offline_ask_import_neither_chainlit_nor_a_providers_sdk(arguments, tmp_path):
    done = frontdesk(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"chainlit", "openai", "anthropic", "google", "pydantic_ai", "genai_prices"}
    assert list(tmp_path.iterdir()) == []


def test_a_card_is_edited_in_one_process_and_only_its_new_id_is_approved_in_another(bank):
    with ModelServer(calls("pay", amount=5), "Paid.") as server:
        [old] = frontdesk("ask", bank, "Pay 5", "--model", MODEL, "--json", env=server.env).lines[0][
            "approvals"
        ]
        unseen = frontdesk("decide", old["id"], "approve", "--set", "amount=7", env=server.env)
        edited = frontdesk("decide", old["id"], "edit", "--set", "amount=7", "--json", env=server.env)
        [new] = edited.lines[0]["approvals"]
        stale, decided = (frontdesk("decide", each["id"], "approve", env=server.env) for each in (old, new))

    assert (unseen.returncode, edited.returncode, stale.returncode, new["input"]) == (2, 0, 2, {"amount": 7})
    assert "edited since" in stale.stderr
    assert "amount: 5 → 7" in stale.stdout and f"decide {new['id']} approve" in stale.stdout
    assert "amount: 5 → 7" in decided.stdout and "paid = 7" in decided.stdout
