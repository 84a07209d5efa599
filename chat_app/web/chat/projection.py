"""Turns a Turn into the nodes that the browser shows, whether it is live or resumed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from chat_app.engine.steps import GuardrailStep, Step, Totals, cards_in, find_steps
from chat_app.engine.turn import Turn
from chat_app.views import html
from chat_app.views.citations import citation_spans
from chat_app.views.costs import basis_label, breakdown
from chat_app.views.dates import worded_message
from chat_app.views.steps import StepView, describe, is_shown
from chat_app.web.chat.chat_user import ChatUser
from chat_app.web.chat.html import literal, render
from chat_app.web.chat.nodes import Node

# Chainlit groups a reply under a step of this name, which it does not draw, and puts the ratings there.
_RUN = "on_message"
_STEP_TYPES = {"agent": "tool", "tool": "tool", "guardrail": "tool", "model": "llm"}
_ERROR_STATUSES = ("failed", "budget_exhausted")


class Projection:
    """Renders the states of one turn for one user. A step that has ended is rendered only once."""

    def __init__(self, chat_user: ChatUser, trails: dict[str, str], message_id: str) -> None:
        self.chat_user = chat_user
        self.reader = chat_user.reader
        self.trails = trails
        """By step id, the path of nodes to it. Shared by all turns: a figure may come from an earlier one."""
        self.message_id = message_id
        self._said: Node | None = None
        self._ended: dict[tuple[str, int], tuple[StepView, Node]] = {}

    def draw(self, turn: Turn, earlier: Totals | None) -> list[Node]:
        steps = [node for _, node in self._steps(turn.steps, turn, "")]
        run = {
            "type": "run",
            "name": _RUN,
            "output": "",
            "threadId": turn.thread,
            "feedback": _feedback(turn),
            **_times(turn.started_at, turn.status),
        }
        reply = [*steps, *self._answer(turn), *self._cost(turn, earlier)]
        return [*self._message(turn), Node(turn.id, run, children=reply)]

    def _message(self, turn: Turn) -> Iterator[Node]:
        if turn.status == "running" and self._said:
            yield self._said
        elif turn.message or turn.attachments:
            files = self._render("attachments.html", turn) if turn.attachments else ""
            message = worded_message(turn.message, self.reader)
            fields = {"type": "user_message", "name": turn.person.name, "output": message}
            self._said = Node(self.message_id, fields, files)
            yield self._said

    def _steps(self, steps: list[Step], turn: Turn, above: str) -> Iterator[tuple[StepView, Node]]:
        for step in steps:
            key = (step.id, len(turn.sources))
            if key in self._ended:
                yield self._ended[key]
            elif is_shown(step, turn, self.reader):
                node_id = f"{step.kind}-{step.id}"
                trail = self.trails[step.id] = f"{above}.{node_id}".lstrip(".")
                inside = list(self._steps(step.steps, turn, trail))
                view = describe(step, turn, self.reader, [view for view, _ in inside])
                node = self._step(node_id, view, turn, [node for _, node in inside])
                if step.status not in ("running", "waiting") and turn.status == "running":
                    self._ended[key] = view, node
                yield view, node

    def _step(self, node_id: str, view: StepView, turn: Turn, children: list[Node]) -> Node:
        fields = {
            "type": _STEP_TYPES[view.kind],
            "name": f"{view.heading(self.reader)}\n{_caption(view)}",
            "input": "",
            "output": "",
            "isError": view.status in _ERROR_STATUSES,
            "metadata": {"icon": view.icon},
            **_times(turn.started_at, view.status),
        }
        if view.kind == "agent":
            fields |= self._consultation(view, turn)
            body = render("notes.html", self.reader, notes=view.notes) if view.notes else ""
        else:
            has_body = view.parts or view.notes or view.context
            body = str(html.step_body_html(view, self.reader)) if has_body else ""
            fields["input"] = " " if has_body else ""  # Chainlit opens only a step that has some text.
        return Node(node_id, fields, body, children)

    def _consultation(self, view: StepView, turn: Turn) -> dict[str, Any]:
        """The question is shown above the specialist's steps, and its answer streams in below them."""
        asked, answered, citations = [], "", []
        for part in view.parts:
            if part.prose:
                answered += f"\n##### {literal(part.label)}\n"
                citations += _citations(part.text, turn, len(answered))
                answered += part.text
            else:
                asked.append(f"##### {literal(part.label)}\n{literal(part.text)}")
        links = {"citations": citations}
        return {"showInput": True, "input": "\n".join(asked), "output": answered, "links": links}

    def _answer(self, turn: Turn) -> Iterator[Node]:
        running = turn.status == "running"
        cards = [step for step, _ in cards_in(turn.steps)]
        extras = self._render("answer.html", turn, cards=cards) if cards or not running else ""
        if not (turn.answer or extras):
            return
        text: dict[str, object]
        if turn.operator:
            author, icon = turn.operator, "headset"
            text = {"output": f"##### {literal(turn.operator)}\n{literal(turn.answer)}", "copy": turn.answer}
        else:
            agent = self.chat_user.workspace.agents.get(turn.agent)
            author, icon = self.reader.agent(turn.agent), (agent and agent.icon) or "concierge-bell"
            figures = {} if running else self._figures(turn)
            links = {"citations": _citations(turn.answer, turn), "figures": figures}
            text = {"output": turn.answer, "links": links}
        fields = {
            "type": "assistant_message",
            "name": author,
            **text,
            "streaming": running,
            "isError": turn.status in _ERROR_STATUSES,
            "metadata": {"icon": icon},
        }
        yield Node(f"answer-{turn.id}", fields, extras)

    def _figures(self, turn: Turn) -> dict[str, dict[str, str]]:
        links = {}
        # A relayed answer was checked by its specialist; the entry agent's own check, being later, wins.
        checks = find_steps(turn.steps, GuardrailStep)
        for figure in (figure for step in checks for figure in step.findings.get("figures", ())):
            origins = (part.get("step") for part in (figure, *figure.get("parts", ())))
            trails = dict.fromkeys(self.trails[origin] for origin in origins if origin in self.trails)
            title = " ".join(figure.get("explanation", "").split())
            if trails:
                links[figure["text"]] = {"url": f"#from-{'+'.join(trails)}", "title": title}
        return links

    def _cost(self, turn: Turn, earlier: Totals | None) -> Iterator[Node]:
        if turn.status == "running" or not (cost := breakdown(turn, self.reader, earlier)):
            return
        basis = basis_label(turn.totals, self.reader)
        fields = {
            "type": "tool",
            "name": f"{cost.title}\n{basis}\u2003{self.reader.seconds(turn.seconds)}",
            "input": " ",
            "output": "",
            "metadata": {"icon": "coins"},
        }
        yield Node(f"cost-{turn.id}", fields, self._render("cost.html", turn, cost=cost))

    def _render(self, template: str, turn: Turn, **values: object) -> str:
        return render(template, self.reader, chat_user=self.chat_user, turn=turn, **values)


def notice(node_id: str, text: str, *, error: bool = False, html: str = "", icon: str = "info") -> Node:
    """A message from the chat itself, which is in no turn."""
    fields = {"type": "assistant_message", "name": "Frontdesk", "output": literal(text), "isError": error}
    return Node(node_id, fields | {"metadata": {"icon": icon}}, html)


@lru_cache(maxsize=1024)  # A running turn is drawn many times.
def timestamp(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat()


def _caption(view: StepView) -> str:
    """A consultation that is closed still shows what its specialist is doing."""
    doing = view
    while doing.status == "running" and doing.steps:
        doing = doing.steps[-1]
    return "\u2003".join(filter(None, (doing.sentence, view.meta)))


def _times(started_at: float, status: str) -> dict[str, str | None]:
    """Chainlit shows a step as running while it has a start and no end; it shows neither time."""
    start = timestamp(started_at)
    return {"start": start, "end": None if status == "running" else start}


def _citations(text: str, turn: Turn, offset: int = 0) -> list[tuple[int, int, str]]:
    """Each citation's start, end and link. `text` begins at `offset` in the output."""
    spans = citation_spans(text, turn)
    return [(offset + start, offset + end, f"#source-{turn.id}-{number}") for start, end, number in spans]


def _feedback(turn: Turn) -> dict[str, Any] | None:
    if turn.rating is None:
        return None
    return {"id": turn.id, "forId": turn.id, "value": turn.rating}
