"""Puts a remote A2A agent's events together: its task's state, its answer and its cost."""

import json
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from a2a.types import Artifact, Message, Part, Role, StreamResponse, Task, TaskState, TaskStatus
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from chat_app.abilities.remote import frontdesk
from chat_app.abilities.remote.call import ANSWER_LIMIT, Cause, RemoteCall, RemoteFailure
from chat_app.models.money import Usage
from chat_app.models.wire.events import count_at, object_at, text_at

ARTIFACT_LIMIT = 200
_ID_LENGTH = 500
_CAUSES: dict[int, Cause] = {
    TaskState.TASK_STATE_REJECTED: "declined",
    TaskState.TASK_STATE_AUTH_REQUIRED: "waiting",
}


class Reply:
    def __init__(self, call: RemoteCall) -> None:
        self._call = call
        self.task_id = ""
        self.state: int = TaskState.TASK_STATE_UNSPECIFIED
        self._artifacts: dict[str, str] = {}
        self._given_before: dict[str, str] = {}
        self._status_text = ""
        self._last_said = ""
        self._written = ""
        self._frontdesk_turn = ""

    @property
    def is_settled(self) -> bool:
        """Whether the task has ended, or waits for something from outside."""
        return self.state in TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES

    def continue_from(self, task: Task) -> None:
        """The artifacts of a task that waited were in the last answer, and are not given again."""
        self._given_before = {each.artifact_id: _text_of(each.parts) for each in task.artifacts}

    def read(self, event: StreamResponse) -> None:
        if event.HasField("task"):
            self._read_task(event.task)
        elif event.HasField("message"):
            self._identify(self.task_id, event.message.context_id)
            self._read_status(TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message))
        elif event.HasField("status_update"):
            self._identify(event.status_update.task_id, event.status_update.context_id)
            self._read_status(event.status_update.status)
            self._read_metadata(event.status_update.metadata)
        elif event.HasField("artifact_update"):
            self._identify(event.artifact_update.task_id, event.artifact_update.context_id)
            self._read_artifact(event.artifact_update.artifact, event.artifact_update.append)
            self._read_metadata(event.artifact_update.metadata)
        self._stream()

    def answer(self) -> str:
        """Raises RemoteFailure if the task gave none."""
        self._call.state["task"] = ""
        if turn := self._turn():
            return frontdesk.read_turn(self._call, turn)  # Its card is a failure, not a question to answer.
        if self.state == TaskState.TASK_STATE_COMPLETED:
            return self._results() or self._status_text or self._last_said
        if self.state != TaskState.TASK_STATE_INPUT_REQUIRED:
            raise RemoteFailure(_CAUSES.get(self.state, "failed"), self._status_text)
        self._call.needs_input, self._call.state["task"] = True, self.task_id
        asked = "\n\n".join(filter(None, dict.fromkeys([self._results(), self._status_text])))
        return asked or self._last_said or self._call.say("remote.needs_input")

    def _identify(self, task_id: str, context_id: str) -> None:
        if max(len(task_id), len(context_id)) > _ID_LENGTH:
            raise RemoteFailure("bad_reply")
        self.task_id = task_id or self.task_id
        if context_id:
            self._call.state["context"] = context_id

    def _read_task(self, task: Task) -> None:
        self._identify(task.id, task.context_id)
        self._artifacts = {}
        for artifact in task.artifacts:
            self._read_artifact(artifact, append=True)
        self._read_status(task.status)
        is_last_to_speak = task.history and task.history[-1].role == Role.ROLE_AGENT
        self._last_said = _said_in(task.history[-1]) if is_last_to_speak else ""
        self._read_metadata(task.metadata)

    def _read_status(self, status: TaskStatus) -> None:
        self.state = status.state
        # Some servers repeat the question as the status message.
        self._status_text = "" if status.message.role == Role.ROLE_USER else _said_in(status.message)
        self._last_said = self._status_text or self._last_said
        self._read_metadata(status.message.metadata)

    def _read_artifact(self, artifact: Artifact, append: bool) -> None:
        before = self._artifacts.get(artifact.artifact_id, "") if append else ""
        self._artifacts[artifact.artifact_id] = before + _text_of(artifact.parts)
        if len(self._artifacts) > ARTIFACT_LIMIT or sum(map(len, self._artifacts.values())) > ANSWER_LIMIT:
            raise RemoteFailure("too_long")
        self._read_metadata(artifact.metadata)

    def _read_metadata(self, struct: Struct) -> None:
        """The protocol has no field for a cost. The last one reported counts."""
        metadata: dict[str, Any] = {}
        with suppress(ValueError):  # NaN or infinity.
            metadata = MessageToDict(struct)
        self._frontdesk_turn = text_at(object_at(metadata, "frontdesk"), "turn") or self._frontdesk_turn
        cost = None
        with suppress(InvalidOperation):
            cost = Decimal(str(metadata.get("cost_usd")))
        tokens = count_at(metadata, "input_tokens"), count_at(metadata, "output_tokens")
        if any(tokens) or cost is not None:
            self._call.usage = Usage(*tokens, reported_usd=cost)

    def _results(self) -> str:
        new = (text.removeprefix(self._given_before.get(id, "")) for id, text in self._artifacts.items())
        return "\n\n".join(filter(None, (text.strip() for text in new)))

    def _stream(self) -> None:
        """Text that replaces what was shown waits for the end."""
        if (text := self._results()) != self._written and text.startswith(self._written):
            self._call.write(text[len(self._written) :])
            self._written = text

    def _turn(self) -> dict[str, Any] | None:
        with suppress(ValueError, RecursionError):
            if isinstance(turn := json.loads(self._frontdesk_turn), dict) and frontdesk.is_turn(turn):
                return turn
        return None


def _said_in(message: Message) -> str:
    return "\n".join(_text_of([part]).strip() for part in message.parts).strip()


def _text_of(parts: Iterable[Part]) -> str:
    """Text parts run together, since a server keeps each chunk of a stream as a part."""
    return "".join(part.text if part.HasField("text") else f"\n{_described(part)}\n" for part in parts)


def _described(part: Part) -> str:
    """Data as JSON, and a file by its name. A file's address is passed on, and never fetched."""
    if part.HasField("data"):
        return json.dumps(MessageToDict(part.data), ensure_ascii=False)
    if part.raw and part.media_type.startswith(("text/", "application/json")):
        return part.raw.decode(errors="replace")
    about = ", ".join(filter(None, (part.filename, part.media_type, part.url)))
    return f"(A file that was not read: {about or 'no name'})" if part.raw or part.url else ""
