"""Try it: what each of its buttons does.

Every request carries the Design form, saved or not. The page's script is sent the conversation as it changes,
one line of JSON at a time. Without the script, the reply is the whole page once the turn has ended.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing

from fastapi import APIRouter
from fastapi.responses import Response, StreamingResponse
from pydantic import TypeAdapter, ValidationError

from chat_app.desk.errors import Refused
from chat_app.desk.studio.drafts import Proposal
from chat_app.web.pages.studio.base import CurrentStudio
from chat_app.web.pages.studio.editor import Editor
from chat_app.web.pages.studio.operations import Row
from chat_app.web.pages.studio.trial_panel import TrialPanel
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.tools.forms import Form

LINES = "application/x-ndjson"
_ENTRIES = TypeAdapter(dict[str, list[str]])

router = APIRouter()


@router.post("/studio/agents/{agent_id}/trial")
async def act(studio: CurrentStudio, agent_id: str) -> Response:
    editor = Editor.posted(studio, agent_id)
    panel, proposal = editor.trial, await editor.proposal()
    name, _, subject = studio.page.typed("do").partition(":")
    await _reporting_refusal(panel, _prepare(panel, proposal, name, subject))
    action = _follow if panel.errors or panel.field_errors else _ACTIONS.get(name, _follow)
    work = asyncio.ensure_future(_reporting_refusal(panel, action(panel, subject)))
    if studio.page.request.headers.get("accept") == LINES:
        lines = (json.dumps(update) + "\n" async for update in _updates(panel, proposal, work))
        return StreamingResponse(lines, headers={"x-accel-buffering": "no"}, media_type=LINES)
    await work
    return await editor.render(400 if panel.errors else 200)


async def _updates(
    panel: TrialPanel, proposal: Proposal, work: asyncio.Future[None]
) -> AsyncIterator[dict[str, object]]:
    trials, builder = panel.studio.desk.trials, panel.studio.page.person
    yield {"thread": panel.thread, "conversation": await panel.conversation(proposal)}
    async with aclosing(trials.watch(builder, panel.thread, work)) as running:
        drawn = None
        async for turn in running:
            if turn.id == drawn:
                yield {"turn": panel.turn(turn, proposal)}
            else:  # A new turn also closes what the last one offered.
                yield {"conversation": await panel.conversation(proposal)}
            drawn = turn.id
    await work
    yield {
        "conversation": await panel.conversation(proposal),
        "error": "\n".join(panel.errors),
        "fields": panel.field_errors,
    }


async def _reporting_refusal(panel: TrialPanel, work: Awaitable[None]) -> None:
    try:
        await work
    except Refused as refusal:
        panel.errors.append(refusal.sentence(panel.studio.page.reader.language))


async def _prepare(panel: TrialPanel, proposal: Proposal, name: str, subject: str) -> None:
    """Settles the message and its thread, before the reply begins."""
    if name == "start_again":
        await _stop(panel, "")
        panel.thread = ""
    elif name == "form":
        panel.message = await _form_message(panel, subject)
    elif name in ("try", "say"):
        panel.message = panel.question if name == "try" else subject
    elif name in ("operation", "call"):
        await _try_operation(panel, proposal, subject, is_sent=name == "call")
    if name in ("try", "say", "form") and not panel.field_errors:
        await _choose_thread(panel, proposal, panel.studio.page.typed("try_agent", proposal.agent.id))


async def _try_operation(panel: TrialPanel, proposal: Proposal, listed: str, *, is_sent: bool) -> None:
    """Opens its form, or sends that to the agent as a message, so that all of a turn's rules apply."""
    tool = proposal.workspace.tools.get(listed)
    if listed not in proposal.agent.tools or not isinstance(tool, ApiTool):
        raise Refused("conflict", "studio.operation_not_ticked")
    form = Form.of(tool, proposal.workspace.settings)
    panel.operation = Row.of(listed, tool), form
    if is_sent:
        panel.message = await _submitted(panel, form)
        if not panel.field_errors:
            await _choose_thread(panel, proposal, proposal.agent.id)
        if not (panel.field_errors or panel.errors):
            panel.operation = None


async def _form_message(panel: TrialPanel, tool: str) -> str:
    page = panel.studio.page
    forms = await panel.studio.desk.trials.open_forms(page.person, panel.thread)
    if not (form := next((each.form for each in forms if each.form.tool.name == tool), None)):
        raise Refused("conflict", "fields.outdated")
    return await _submitted(panel, form)


async def _submitted(panel: TrialPanel, form: Form) -> str:
    page = panel.studio.page
    # It runs the author's validators.
    sent = await asyncio.to_thread(form.submit, _entries(panel), page.reader.language)
    panel.field_errors = sent.errors
    return "" if sent.errors else form.message(sent.values, page.reader.language)


def _entries(panel: TrialPanel) -> dict[str, list[str]]:
    try:
        return _ENTRIES.validate_json(panel.studio.page.typed("entries"))
    except ValidationError:
        raise Refused("invalid", "page.stale_form") from None


async def _choose_thread(panel: TrialPanel, proposal: Proposal, agent_id: str) -> None:
    studio, page = panel.studio, panel.studio.page
    if proposal.mistakes:
        panel.errors += [studio.t("studio.fix_before_trying"), *map(studio.words.mistake, proposal.mistakes)]
        return
    person_id = page.typed("try_as") or None
    panel.thread = await studio.desk.trials.begin_or_continue(
        page.person, panel.thread, proposal.workspace, agent_id, person_id
    )


async def _try(panel: TrialPanel, _: str) -> None:
    await _say(panel, "")
    panel.question = ""


async def _say(panel: TrialPanel, _: str) -> None:
    page = panel.studio.page
    await panel.studio.desk.trials.say(page.person, panel.thread, panel.message, page.reader.language)


async def _decide(panel: TrialPanel, decision: str) -> None:
    verdict, _, approval_id = decision.partition(":")
    trials, builder = panel.studio.desk.trials, panel.studio.page.person
    await trials.decide(builder, panel.thread, approval_id, verdict == "approve")


async def _edit(panel: TrialPanel, approval_id: str) -> None:
    page, trials = panel.studio.page, panel.studio.desk.trials
    card = await trials.card_form(page.person, panel.thread, approval_id)
    sent = await asyncio.to_thread(card.changes, _entries(panel), page.reader.language)
    panel.field_errors = sent.errors
    if not sent.errors:
        await trials.edit(page.person, panel.thread, approval_id, sent.values)


async def _stop(panel: TrialPanel, _: str) -> None:
    await panel.studio.desk.trials.stop(panel.studio.page.person, panel.thread)


async def _take_back(panel: TrialPanel, _: str) -> None:
    await panel.studio.desk.trials.take_back(panel.studio.page.person, panel.thread)


async def _follow(panel: TrialPanel, _: str) -> None:
    """Changes nothing, for a page that was loaded while a turn was running."""


_ACTIONS: dict[str, Callable[[TrialPanel, str], Awaitable[None]]] = {
    "try": _try,
    "say": _say,
    "form": _say,
    "call": _say,
    "decide": _decide,
    "edit": _edit,
    "stop": _stop,
    "take_back": _take_back,
}
