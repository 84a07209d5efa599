import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.command import frontdesk
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.model_server import calls as served_call
from tests.support.workspaces import converse, write_workspace

TOOLS = '''
@tool(needs_approval=True, local=True)
def pay(to: str) -> str:
    """Pay."""
    return "PRIVATE result"

@tool
def crash() -> str:
    """Crash."""
    raise RuntimeError("boom")
'''


@pytest.fixture
def folder(tmp_path):
    agents = {"front": {"collaborators": ["teller"], "tools": ["crash"]}, "teller": {"tools": ["pay"]}}
    return write_workspace(tmp_path / "bank", agents, TOOLS)


@pytest.fixture
def spans(monkeypatch):
    """What an OTLP/HTTP receiver on loopback decodes, with the protocol's own message definitions."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
            received.extend(s for r in body.resource_spans for scope in r.scope_spans for s in scope.spans)
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()


@pytest.mark.parametrize("with_text", [False, True])
async def test_a_turn_that_paused_is_one_trace_with_a_span_a_step(spans, folder, monkeypatch, with_text):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", str(with_text))
    model = FakeModel(
        front=[calls("ask_teller", question="PRIVATE question"), says("PRIVATE answer")],
        teller=[calls("pay", to="PRIVATE payee"), says("PRIVATE reply")],
    )
    async with Desk.open(mode=Mode(local=True)) as desk:
        chat = await converse(desk, folder, model)
        turn = await chat.decide(await chat.ask("PRIVATE message"))

    names = {span.span_id: span.name for span in spans}
    assert sorted((names.get(span.parent_span_id, ""), span.name) for span in spans) == [
        ("", "invoke_agent front"),
        ("invoke_agent front", "chat scripted"),
        ("invoke_agent front", "chat scripted"),
        ("invoke_agent front", "invoke_agent teller"),
        ("invoke_agent teller", "chat scripted"),
        ("invoke_agent teller", "chat scripted"),
        ("invoke_agent teller", "execute_tool pay"),
    ]
    assert len({span.trace_id for span in spans}) == 1
    counted = [a.value.int_value for s in spans for a in s.attributes if a.key == "gen_ai.usage.input_tokens"]
    assert sum(counted) == turn.totals.input_tokens
    assert ("PRIVATE" in str(spans)) == with_text


async def test_a_models_span_has_its_finish_reason_and_cache_writes(spans, folder, monkeypatch):
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 9,
        "prompt_tokens_details": {"cache_write_tokens": 70},
    }
    with ModelServer(served_call("crash"), Answer("Sorry", usage=usage, finish="length")) as server:
        for name, value in (server.env | {"FRONTDESK_MODEL": MODEL}).items():
            monkeypatch.setenv(name, value)
        async with Desk.open(mode=Mode(local=True)) as desk:
            await (await converse(desk, folder)).ask("Hi")

    chats = [{a.key: a.value for a in span.attributes} for span in spans if span.name == "chat house"]
    reasons = [chat["gen_ai.response.finish_reasons"].array_value.values[0].string_value for chat in chats]
    assert reasons == ["tool_calls", "length"]
    assert [chat["gen_ai.usage.cache_write.input_tokens"].int_value for chat in chats] == [0, 70]


def test_json_logs_carry_the_turns_id_and_the_traceback(folder):
    with ModelServer(served_call("crash"), "Sorry.") as server:
        env = server.env | {"FRONTDESK_LOG": "json"}
        done = frontdesk("ask", folder, "PRIVATE", "--model", MODEL, "--json", env=env)
    crash, ending = (json.loads(line) for line in done.stderr.splitlines() if line.startswith("{"))
    assert crash["turn"] == ending["turn"] == done.lines[0]["id"]
    assert "boom" in crash["message"]
    assert (ending["status"], ending["model_calls"]) == ("completed", 2)
    assert "PRIVATE" not in done.stderr
