"""The table of limits is true, and what lies past one is refused without filling the memory."""

import re
import subprocess
import sys
import zipfile
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest

from chat_app.desk.config import Config
from chat_app.workspace.definitions import AgentLimits, GuardrailSpec, TurnLimits, WorkspaceSettings
from chat_app.workspace.tools.tool import Tool
from tests.support.workspaces import write_workspace

MEGABYTE = 2**20


def constant(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"chat_app.{module}"), name)


def test_the_table_gives_the_limits_in_the_code():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = [Decimal(n.replace(",", "")) for n in re.findall(r"\| ([\d,.]+) \|", page)]
    turn, agent, config = TurnLimits(), AgentLimits(), Config()
    assert stated == [
        constant("engine.turn.MESSAGE_LIMIT"),
        *(turn.cost_usd, turn.model_calls, turn.seconds, agent.decisions, agent.output_tokens),
        constant("engine.run.LEVELS"),
        constant("engine.dispatch.CALL_LIMIT"),
        Tool.timeout,
        constant("workspace.tools.threads.RUNNING_LIMIT"),
        constant("workspace.tools.threads.HUNG_LIMIT"),
        GuardrailSpec.model_fields["timeout"].default,
        constant("engine.tool_call.RESULT_LIMIT"),
        constant("workspace.tools.arguments.MAX_DEPTH"),
        constant("models.protocol.NESTING_LIMIT"),
        WorkspaceSettings.model_fields["approval_hours"].default,
        constant("desk.approvals.decisions.REASON_LIMIT"),
        constant("desk.approvals.edits.EDIT_LIMIT"),
        *(config.model_timeout, config.retries),
        *(constant(f"models.wire.events.LARGEST_{name}") / MEGABYTE for name in ("EVENT", "STREAM")),
        constant("workspace.remote.Remote").model_fields["timeout"].default,
        constant("abilities.remote.call.ANSWER_LIMIT"),
        constant("engine.remote_consultation.HISTORY_LIMIT"),
        constant("abilities.remote.http.REPLY_LIMIT") / MEGABYTE,
        constant("abilities.remote.call.COST_LIMIT"),
        *(constant(f"abilities.remote.frontdesk.{name}_LIMIT") for name in ("STEP", "SOURCE")),
        constant("abilities.remote.chain.CHAIN_LIMIT"),
        constant("abilities.remote.breaker.FAILURE_LIMIT"),
        constant("abilities.remote.a2a_reply.ARTIFACT_LIMIT"),
        config.max_turns,
        *(
            constant(f"desk.conversations.admission.{name}")
            for name in ("FLOOR", "BURST", "PAGE_WAIT_SECONDS", "REQUEST_WAIT_SECONDS")
        ),
        constant("workspace.caps.ALL_GUESTS_DAILY_USD"),
        constant("workspace.caps.EACH_GUEST_DAILY_USD"),
        *(constant(f"workspace.caps.{name}_DAILY_USD") for name in ("ALL_VISITORS", "EACH_VISITOR")),
        constant("workspace.caps.GUEST_MESSAGES_PER_MINUTE"),
        constant("desk.spending.caps._REQUESTS_PER_MESSAGE"),
        constant("workspace.caps.GUEST_DAILY_MEGABYTES"),
        constant("desk.spending.caps._SHARED_MEGABYTES_FACTOR"),
        *(
            constant(f"desk.visitors.signed_tokens.MAX_{name}")
            for name in ("TOKEN_CHARACTERS", "ID_CHARACTERS", "ATTRIBUTE_DEPTH")
        ),
        constant("store.submissions.REMEMBERED_DAYS"),
        constant("web.guard.MAX_VALUES"),
        *(constant(f"web.guard.{name}_LIMIT") / MEGABYTE for name in ("BODY", "UPLOAD")),
        constant("web.api.protocol.MESSAGES_LIMIT"),
        constant("desk.conversations.messages.HISTORY_LIMIT"),
        constant("desk.conversations.following.MOST_STREAMS"),
        constant("desk.conversations.following.MOST_STREAMS_FROM_AN_ADDRESS"),
        constant("web.api.threads.PAGE_LIMIT"),
        *(
            constant(f"desk.accounts.throttle.{name}")
            for name in ("PER_ACCOUNT_AND_ADDRESS", "PER_ACCOUNT", "PER_ADDRESS", "GUESTS_PER_ADDRESS")
        ),
        constant("desk.accounts.own_account.MOST_KEYS"),
        constant("desk.handoffs.contacts.CONTACT_LENGTH"),
        constant("desk.review.search.filters.LONGEST_SEARCH"),
        *(
            constant(f"desk.review.fixes.fix.MAX_{name}")
            for name in ("QUESTIONS", "QUESTION_LENGTH", "ANSWER_LENGTH")
        ),
        constant("desk.webhooks.request.TIMEOUT_SECONDS"),
        constant("desk.webhooks.events.TEXT_LENGTH"),
        constant("desk.webhooks.events.EVENTS_ABOUT_ONE_THING"),
        constant("store.webhooks.KEPT_DAYS"),
        constant("workspace.yaml.document.MAX_FILE_BYTES"),
        *(constant(f"workspace.yaml.document.MAX_{name}") for name in ("DEPTH", "VALUES", "CHARACTERS")),
        constant("workspace.loader.MAX_ID_LENGTH"),
        constant("workspace.loader.MAX_SEED_BYTES"),
        constant("workspace.settings.MAX_LOGO_BYTES"),
        constant("abilities.knowledge.readers.MAX_MEGABYTES"),
        constant("abilities.knowledge.readers.MOST_CHARACTERS"),
        constant("abilities.knowledge.readers.MOST_CHARACTERS_PER_BYTE"),
        constant("abilities.skills.skill_file.MOST_MEGABYTES"),
        constant("workspace.openapi.description.MAX_DESCRIPTION_BYTES"),
        constant("workspace.openapi.schemas.MAX_SCHEMA_CHARACTERS"),
        constant("workspace.apis.Api").model_fields["timeout"].default,
        constant("abilities.openapi.calls.READ_RETRIES"),
        constant("abilities.openapi.transport.MAX_REPLY_BYTES"),
        *(constant(f"abilities.openapi.replies.MAX_{name}_CHARACTERS") for name in ("RESULT", "ERROR")),
        *(
            constant(f"abilities.files.{name}")
            for name in (
                "uploads.DOCUMENT_MEGABYTES",
                "uploads.PICTURE_MEGABYTES",
                "uploads.MOST_AT_ONCE",
                "folder.MOST_FILES",
                "folder.MOST_MEGABYTES",
                "tools.MOST_WRITTEN",
            )
        ),
        *(constant(f"abilities.memory.MOST_{name}") for name in ("NOTES", "CHARACTERS")),
    ]


def sparse(path, size):
    path.parent.mkdir(exist_ok=True, parents=True)
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on a process's data")
def test_a_workspace_past_every_limit_is_refused_under_a_memory_cap(tmp_path):
    laughs = "a0: &a0 [lol]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 15))
    files = {"laughs.yaml": laughs, "deep.yaml": "name: " + "[" * 50_000, "data/deep.json": "[" * 200_000}
    agents = {"front": {"knowledge": ["docs"], "skills": ["vast"]}}
    folder = write_workspace(tmp_path / "huge", agents, files=files, brand={"logo": "logo.png"})
    vast = ("vast.yaml", "data/vast.json", "logo.png", "knowledge/docs/vast.txt", "skills/vast/SKILL.md")
    for name in vast:
        sparse(folder / name, 2000 * MEGABYTE)
    with zipfile.ZipFile(folder / "knowledge/docs/bomb.docx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("word/document.xml", b" " * (60 * MEGABYTE))

    cap = f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({700 * MEGABYTE},) * 2)"
    command = [sys.executable, "-c", f"{cap}; from chat_app.cli.main import main; main()", "check", folder]
    done = subprocess.run(command, capture_output=True, text=True)

    told = done.stdout + done.stderr
    assert (done.returncode, "Traceback" in told) == (2, False), told
    assert [name for name in (*files, *vast, "bomb.docx") if name not in told] == []
