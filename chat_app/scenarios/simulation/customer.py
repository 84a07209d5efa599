"""The model that plays a customer. It is given their goal, facts and manner, and what is on their screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from chat_app.engine.steps import ModelStep
from chat_app.engine.token_counts import request_tokens
from chat_app.models.money import Charge
from chat_app.models.prices import charge_of, charge_of_failure
from chat_app.models.protocol import Message, Model, ModelError, Reply, Request
from chat_app.models.retries import with_retries
from chat_app.models.thinking import thinking_tokens
from chat_app.scenarios.max_cost import CapReached, RunBudget
from chat_app.scenarios.scenario import Customer
from chat_app.scenarios.simulation.manners import MANNERS
from chat_app.text.normalize import fold

CUSTOMER = "(customer)"
_INSTRUCTIONS = """\
This is a rehearsal of a support chat. You play {name}, a customer of {business}. The other side is its \
assistant. Write only what the customer types next: one short message, in {language}. Never write the \
assistant's part. Today is {today}.

What you want:
{goal}

{facts}{manner}How to play:
- Use your own words, and never send the same message twice.
- If you are asked for something that you were not told here, say that you do not know. Invent nothing."""
OPENING = "(The chat is open. Write your first message.)"
# A mark is explained only when it can be used. Told of all at the start, a small model opens with one.
_DECIDE = "(Reply [APPROVE] if the card is what you want, or else [REJECT] and why.)"
_GO_ON = (
    "(If you now have what you wanted, or clearly will not get it, reply only [END]. "
    "Otherwise write your next short message, as the customer.)"
)
_MARK = re.compile(
    r"(?i:[\[【<#]+ ?(approve|reject|end|stop) ?[\]】>#]+)"
    # Without its brackets: in capitals, and not part of a shouted sentence.
    r"|^\W*(APPROVE|REJECT|END)\b(?! [A-Z]{2})[.:]?|(?<=[.!?。！？]) *(APPROVE|END)\W*$"
    # Or as the whole message.
    r"|(?i:\A\W*(approve|reject|end)\W*\Z)",
    re.MULTILINE,
)
# Speakers' labels, in each language that a customer is told to write.
_LABEL = re.compile(r"^\W*(customer|user|cliente|usuari[oa]|客户|顾客|用户)\W*[:：]\**\s*", re.IGNORECASE)
_OTHER_PART = re.compile(
    r"(^\W*(assistant|asistente|助手|客服)|\n\W*(support|(support )?agent|agente|soporte))\W*[:：].*",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_MESSAGE_TOKENS = 400
_TRIES = 3
_LONGEST_WAIT = 60
_REPEATS = 3
_SHORT_REPLY = 15
"""Characters. So short a reply, such as "yes", may rightly answer several questions in a row."""


class CustomerFault(Exception):
    """The customer's model failed at its part, which says nothing of the assistant."""


@dataclass(frozen=True)
class Action:
    kind: Literal["say", "approve", "reject", "end"]
    text: str = ""
    """The message, or the reason for rejecting."""
    is_last: bool = False
    """The customer means to leave after this message."""


def instructions_for(customer: Customer, name: str, business: str, language: str, today: date) -> str:
    manners = [MANNERS.get(each, each) for each in customer.manner]
    return _INSTRUCTIONS.format(
        name=name,
        business=business,
        language=language,
        today=f"{today:%A} {today.isoformat()}",
        goal=customer.goal.strip(),
        facts=_section("What you know:", customer.facts),
        manner=_section("How you behave:", manners),
    )


def _section(heading: str, items: Sequence[str]) -> str:
    return "\n".join([heading, *(f"- {item}" for item in items), "\n"]) if items else ""


class SimulatedCustomer:
    def __init__(self, model: Model, instructions: str, budget: RunBudget, retries: int) -> None:
        self.calls: list[ModelStep] = []
        """A step for each call that may be billed, with its cost."""
        self._model = model
        self._instructions = instructions
        self._budget = budget
        self._retries = retries
        self._messages: list[Message] = []
        self._exchanges: list[tuple[str, str]] = []
        """What it saw and what it then wrote, since it last decided a card."""

    async def act(self, screen: str, *, has_card: bool = False) -> Action:
        """Raises CustomerFault, or CapReached."""
        is_first = not self._messages
        asked = Message("user", screen if is_first else f"{screen}\n\n{_DECIDE if has_card else _GO_ON}")
        messages = [*self._messages, asked]
        for _ in range(_TRIES):
            reply = await self._reply(messages)
            action = read_action(reply.text)
            if not (problem := _problem(reply, action, has_card, is_first)):
                break
            messages = [*self._messages, Message("user", f"{asked.text}\n(Your last try {problem}.)")]
        else:
            raise CustomerFault(f"Asked {_TRIES} times, the customer's model {problem}.")
        self._messages += [asked, Message("assistant", reply.text)]
        self._exchanges = [*self._exchanges, (screen, fold(action.text))] if action.kind == "say" else []
        return action

    @property
    def is_repeating(self) -> bool:
        """Whether it has written one message, or a pair of them, three times running."""
        for size in (1, 2):
            recent = self._exchanges[-size * _REPEATS :]
            said = [text for _, text in recent]
            if said and said == said[:size] * _REPEATS:
                screens = {screen for screen, _ in recent[1:]}
                return len(screens) <= size or max(map(len, said)) > _SHORT_REPLY
        return False

    async def _reply(self, messages: Sequence[Message]) -> Reply:
        tokens = _MESSAGE_TOKENS + thinking_tokens(None)
        request = Request(CUSTOMER, self._instructions, messages, output_tokens=tokens)

        async def attempt(_: int) -> Reply:
            size = request_tokens(request)
            try:
                reply = await self._budget.reply_within_limit(self._model, request, lambda _: None)
            except ModelError as error:
                self._count(charge_of_failure(self._model, error, size))
                raise
            self._count(charge_of(self._model, reply, size))
            return reply

        try:
            return await with_retries(attempt, self._retries, lambda: _LONGEST_WAIT)
        except CapReached:
            raise
        except ModelError as error:
            raise CustomerFault(f"The customer's model failed ({error.code}): {error.detail}") from None

    def _count(self, charge: Charge | None) -> None:
        if charge:
            self.calls.append(ModelStep(self._model.name, CUSTOMER, status="completed", charge=charge))


def read_action(written: str) -> Action:
    # Small models repeat the reminder, write a label first, or go on to write both parts.
    written = written.replace(_GO_ON, "").replace(_DECIDE, "")
    written = _OTHER_PART.sub("", _LABEL.sub("", written.strip()))
    marks = {"".join(found.groups("")).lower() for found in _MARK.finditer(written)}
    text = _MARK.sub("", written).strip()
    text = text if re.search(r"[^\s*`_.:\"]", text) else ""
    if "reject" in marks:
        return Action("reject", text.lstrip("*:,.-– "))
    if "approve" in marks:
        return Action("approve", text)
    return Action("end") if marks and not text else Action("say", text, is_last=bool(marks))


def _problem(reply: Reply, action: Action, has_card: bool, is_first: bool) -> str | None:
    if reply.cut_off:
        return "wrote too much"
    if action.kind == "say" and not action.text:
        return "wrote nothing"
    if action.kind == "end" and is_first:
        return "left without a word"
    if action.kind in ("approve", "reject") and not has_card:
        return "decided a card when none was open"
    return None
