import json
import sys

import pytest

from chat_app.cli.main import main
from tests.support.model_server import Answer, ModelServer, calls


class Provider:
    """One server for both sides: `cheap` plays the customer from a script, and `house` is billing."""

    def __init__(self):
        self.runs = [["[END]"]]
        self.assistant = _billing
        self.server = ModelServer(self._reply)
        self._begun = 0

    def customer(self, *runs):
        """A list of replies for each run. The last run repeats, and so does a run's last reply."""
        self.runs, self._begun = runs, 0

    @property
    def sent_to_customer(self):
        return [request for request in self.server.requests if request.body["model"] == "cheap"]

    def _reply(self, request):
        if request.body["model"] != "cheap":
            return self.assistant(request)
        if request.question == "(The chat is open. Write your first message.)":
            self._lines = list(self.runs[min(self._begun, len(self.runs) - 1)])
            self._begun += 1
        line = self._lines.pop(0) if len(self._lines) > 1 else self._lines[0]
        return line(request) if callable(line) else line


def _billing(request):
    """`refund 88 89` calls that tool for each number."""
    if request.tool_results:
        return "That is settled."
    tool, *numbers = request.question.split()
    if tool == "hand_off":
        return calls("hand_off", reason="They asked.")
    if tool in request.tools:
        argument = "cents" if tool == "wire" else "number"
        return Answer(calls=[(tool, {argument: int(number)}) for number in numbers])
    return "Which invoice?"


@pytest.fixture
def provider(monkeypatch):
    provider = Provider()
    with provider.server:
        for name, value in (provider.server.env | {"FRONTDESK_RETRIES": "0"}).items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture
def frontdesk(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["frontdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, errors = capsys.readouterr()
        lines = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return ended.value.code, lines or out + errors

    return run


@pytest.fixture
def simulate(frontdesk, shop, provider):
    def run(*options, repeat=1):
        models = ("--model", "openai-chat:house", "--customer-model", "openai-chat:cheap")
        return frontdesk("simulate", shop.folder, *models, "--repeat", repeat, *options)

    return run
