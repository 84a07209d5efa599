"""Makes a workspace's invented month: plays each wording once with the stand-in, and dates copies of it."""

import asyncio
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from random import Random

from chat_app.abilities.knowledge.embedding import OFF
from chat_app.desk.access import OWNER
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.desk.review.overview.invented import InventedConversation
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import Step, ToolStep, as_tree, new_id, walk
from chat_app.engine.turn import Turn
from chat_app.scenarios.scratch import scratch_desk
from chat_app.store.handoffs import HandOff
from chat_app.store.invented import INVENTED
from chat_app.workspace.definitions import Person
from chat_app.workspace.invented_month import WHOLE_WEEKS, Month, Move, Script, read_month
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.workspace import Workspace

_SECONDS_BETWEEN_TURNS = 40


@dataclass(frozen=True)
class _Played:
    turns: list[Turn]
    hand_off: HandOff | None

    def cites(self, document: str) -> bool:
        name = document.partition("/")[2]
        return any(source.document == name for turn in self.turns for source in turn.sources)


@dataclass
class _Planned:
    script: Script
    opening: str
    at: float
    customer: Person
    rating: int | None
    comment: str | None
    played: _Played | None = None
    lacked: str | None = None


async def load_invented_month(desk: Desk, person: Person, workspace_id: str) -> int:
    """Replaces any that is loaded. Returns how many conversations it has. Raises WorkspaceError."""
    desk.invented.require_loader(person, workspace_id)
    workspace = _sealed(desk.definitions.of(workspace_id).files)
    month = await asyncio.to_thread(read_month, workspace)
    now = datetime.now(workspace.settings.zone)
    first = datetime.combine(now.date() - timedelta(now.weekday(), weeks=WHOLE_WEEKS), time(), now.tzinfo)
    published = {
        each.document: (first + timedelta(weeks=each.week - 1)).timestamp() for each in month.published
    }
    plan = _plan(month, first, now)
    operator = Person(id=INVENTED + month.operator, name=month.operator, role="operator")

    config = desk.config.model_copy(update={"model": "offline", "cache": None})
    async with scratch_desk(workspace, config) as scratch:
        await scratch.add_workspace(replace(workspace, uploads=scratch.config.home / "uploads"))
        play = partial(_play_all, scratch, workspace, operator, now.date())
        await play(plan)
        # Back through the month, taking each document away from those who asked before it was published.
        for document, at in sorted(published.items(), key=lambda each: -each[1]):
            await scratch.documents.remove(OWNER, workspace_id, *document.split("/", 1))
            earlier = [each for each in plan if each.at < at and each.played and each.played.cites(document)]
            await play(earlier)
            for each in earlier:
                each.rating, each.comment, each.lacked = None, None, document

    copies = await asyncio.to_thread(lambda: [_copy(each) for each in plan])
    await desk.invented.store(person, workspace_id, copies, published)
    return len(copies)


def _sealed(workspace: Workspace) -> Workspace:
    """With no model to pay and no server to reach."""
    settings = workspace.settings.model_copy(update={"embeddings": OFF, "webhooks": {}, "keep_days": None})
    cut: dict[str, list[str]] = {"mcp": [], "fallback_models": []}
    agents = {id: agent.model_copy(update=cut) for id, agent in workspace.agents.items()}
    return replace(workspace, settings=settings, agents=agents)


def _plan(month: Month, first: datetime, now: datetime) -> list[_Planned]:
    """Each script is spread evenly over the days, so that weeks differ by what was published."""
    random, days, plan = Random(0), (now.date() - first.date()).days + 1, []
    latest = now.timestamp() - 3600
    for script in month.conversations:
        ratings = [*((0, each or None) for each in script.down), *[(1, None)] * script.up]
        rated = dict(zip(random.sample(range(script.times), script.times), ratings, strict=False))
        for number in range(script.times):
            day = int((number + random.random()) * days / script.times)
            at = (first + timedelta(day, hours=random.uniform(8, 22))).timestamp()
            while at > latest:
                at -= 86_400
            name = random.choice(month.customers)
            opening, customer = (
                script.opens[number % len(script.opens)],
                Person(id=INVENTED + name, name=name),
            )
            plan.append(_Planned(script, opening, at, customer, *rated.get(number, (None, None))))
    return plan


async def _play_all(
    desk: Desk, workspace: Workspace, operator: Person, today: date, plan: list[_Planned]
) -> None:
    await desk.toolset.library.prepare_once(desk.workspace(workspace.id))
    played: dict[tuple[int, str], _Played] = {}
    for each in plan:
        if (key := (id(each.script), each.opening)) not in played:
            played[key] = await _play(desk, workspace, operator, today, each)
        each.played = played[key]


async def _play(
    desk: Desk, workspace: Workspace, operator: Person, today: date, planned: _Planned
) -> _Played:
    outside = [tool.name for tool in workspace.tools.values() if tool.outside]
    remote = [ask_tool(id) for id, agent in workspace.agents.items() if agent.remote]
    stubs = {
        name: ToolError("The system did not answer.") for name in (*outside, *remote, *planned.script.broken)
    }
    customer = workspace.default_person
    dry_run = DryRun(stubs=stubs, now=datetime.combine(today, time(15)))
    thread = (await desk.start_thread(customer, workspace.id, dry_run=dry_run)).id
    await desk.hand_offs.mark_present(operator, workspace.id)
    asked = None
    for move in (Move(user=planned.opening), *planned.script.then):
        if move.user:
            text = move.user.replace("{next_week}", (today + timedelta(weeks=1)).isoformat())
            asked = await desk.ask(customer, thread, Incoming(text, shows_forms=True))
        elif move.decide and asked and asked.approvals:
            card = asked.approvals[0]
            decider = operator.model_copy(update={"role": "admin"}) if card.approver else customer
            asked = await desk.decide(decider, card.id, move.decide == "approve")
        elif move.operator and asked and asked.status == "handed_off":
            await desk.hand_offs.reply(operator, thread, move.operator)

    # Nothing is left open, since nobody could answer it.
    hand_off = await desk.hand_offs.current(customer, thread)
    if hand_off and hand_off.operator:
        await desk.hand_offs.hand_back(operator, thread)
        hand_off = replace(hand_off, state="handed_back")
    elif hand_off:
        await desk.hand_offs.take_back(customer, thread)
        hand_off = replace(hand_off, state="taken_back")
    for turn in await desk.threads.read_turns(OWNER, thread):
        if turn.status == "waiting":
            await desk.running.end_waiting_turn(thread, turn.id, "expired")
    return _Played(await desk.threads.read_turns(OWNER, thread), hand_off)


def _copy(planned: _Planned) -> InventedConversation:
    assert planned.played
    thread, customer, copies = new_id(), planned.customer, []
    hand_off = planned.played.hand_off
    for place, turn in enumerate(planned.played.turns):
        at = planned.at + place * _SECONDS_BETWEEN_TURNS
        copies.append(
            replace(
                turn,
                id=new_id(),
                thread=thread,
                person=turn.person if turn.operator or turn.is_notice else customer,
                started_at=at,
                shown=[each for each in turn.shown if "connect_model" not in each],
                steps=_copy_steps(turn.steps, at - turn.started_at, customer),
            )
        )
    if hand_off:
        opened = next(turn for turn in copies if turn.status == "handed_off").started_at + 1
        whose = {"thread_id": thread, "person": customer.id, "person_name": customer.name, "summary": ""}
        hand_off = replace(hand_off, id=new_id(), created_at=opened, attended_at=None, **whose)
    return InventedConversation(copies, hand_off, planned.rating, planned.comment, planned.lacked)


def _copy_steps(steps: list[Step], later: float, customer: Person) -> list[Step]:
    flat = [step.alone() for step in walk(steps)]
    ids: dict[str | None, str] = {step.id: new_id() for step in flat}
    for step in flat:
        step.id, step.parent_id, step.started_at = (
            ids[step.id],
            ids.get(step.parent_id),
            step.started_at + later,
        )
        if isinstance(step, ToolStep) and (card := step.approval) and card.decision and not card.approver:
            step.approval = replace(card, outcome=replace(card.decision, by=customer.name))
    return as_tree(flat)
