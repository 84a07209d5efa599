"""Beginning a tour and finding it again, for someone who may present it."""

import asyncio

from chat_app.desk import access
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.recording import BadRecording
from chat_app.scenarios.tours.offers import on_offer, sources_for
from chat_app.scenarios.tours.tour import Tour, TourDryRun
from chat_app.workspace.definitions import Person

KEPT_PER_PRESENTER = 10


async def begin(
    desk: Desk, presenter: Person, workspace_id: str, scenario_id: str, source: str | None = None
) -> Tour:
    """The published agents answer, as they do in the chat."""
    workspace = desk.workspace(workspace_id)
    scenarios, _ = await asyncio.to_thread(on_offer, desk, presenter, workspace)
    scenario = next((each for each in scenarios if each.id == scenario_id), None)
    if scenario is None or not access.belongs(presenter, workspace_id):
        raise Refused("not_found", "tour.not_offered")
    chosen = next((each for each in sources_for(desk, workspace, scenario) if source in (None, each)), None)
    if chosen is None:
        raise Refused("invalid", "tour.no_such_source")
    try:
        tour = Tour(desk, workspace, scenario, presenter, chosen)
    except BadRecording:
        raise _bad_recording(scenario.id) from None
    parts = (each for each in desk.dry_runs.values() if isinstance(each, TourDryRun))
    earlier = dict.fromkeys(part.tour for part in parts if part.tour.presenter == presenter)
    for old in list(earlier)[: 1 - KEPT_PER_PRESENTER]:
        await old.leave()
    await tour.turn_to_speaker()
    return tour


async def find(desk: Desk, person: Person, thread_id: str) -> TourDryRun | None:
    """The tour state of this person's conversation, if it belongs to a tour that is still running."""
    await desk.visibility.own_thread(person, thread_id)
    part = desk.dry_runs.get(thread_id)
    if isinstance(part, TourDryRun) and desk.visibility.builds(person, part.tour.workspace.id):
        return part
    return None


async def before_own_question(desk: Desk, person: Person, thread_id: str) -> None:
    """Called before a typed message is sent, in case its conversation is a tour's."""
    if isinstance(part := desk.dry_runs.get(thread_id), TourDryRun):
        await part.tour.leave_last_hand_off(person, thread_id)


async def restart(tour: Tour, presenter: Person) -> Tour:
    """With fresh data, and the scenario as its file now has it."""
    fresh = await begin(tour.desk, presenter, tour.workspace.id, tour.scenario.id, tour.began_as)
    await tour.leave()
    return fresh


def let_recording_take_over(tour: Tour) -> None:
    try:
        tour.play.reply_sources.take_over(tour.scenario)
    except BadRecording:
        raise _bad_recording(tour.scenario.id) from None
    tour.try_again()


def go_offline(tour: Tour) -> None:
    tour.play.reply_sources.go_offline()
    tour.try_again()


def _bad_recording(scenario_id: str) -> Refused:
    return Refused("invalid", "tour.bad_recording", scenario=scenario_id)
