"""A tour's status, in the presenter's language. The page shows all of it as plain text."""

from typing import Any

from chat_app.models.checks import OFFLINE
from chat_app.scenarios.recording import recording_path
from chat_app.scenarios.reports.reasons import reason_for_move
from chat_app.scenarios.scenario import Move
from chat_app.scenarios.suite import models_used
from chat_app.scenarios.tours.tour import Tour, TourDryRun
from chat_app.store.threads import Thread
from chat_app.views.reader import Reader
from chat_app.web.chat.chat_user import ChatUser
from chat_app.web.links import chat_path


def address_of(tour: Tour) -> str:
    """The conversation of whoever speaks now."""
    return chat_path(tour.workspace.id, tour.play.players.person, tour.play.thread.id)


def over(chat_user: ChatUser) -> dict[str, Any]:
    return {"over": True, "caption": chat_user.reader.t("tour.over")}


async def progress(part: TourDryRun, chat_user: ChatUser, thread_id: str) -> dict[str, Any]:
    thread = await chat_user.own_thread(thread_id)
    turns = await chat_user.desk.threads.read_turns(
        chat_user.person, thread_id, from_number=thread.turn_count
    )
    interrupted = any(not (turn.id in part.own_turns or turn.operator or turn.is_notice) for turn in turns)
    tour, reader = part.tour, chat_user.reader
    scenario, coming = tour.scenario, None if tour.busy else tour.coming
    waits = bool(coming and coming.decide and not tour.trouble and tour.play.players.awaited(coming))
    speaker = tour.play.players.speaker_for(coming) if coming else None
    elsewhere = bool(coming) and speaker != (part.scripted.user and part.scripted.user.id)
    place = reader.t("tour.place", number=tour.begun, total=len(scenario.turns))
    return {
        "at": tour.begun,
        "of": len(scenario.turns),
        "busy": tour.busy,
        "latest": next(
            ({"id": turn.id, "number": turn.number, "status": turn.status} for turn in turns), None
        ),
        "ended": not (tour.busy or coming),
        "waits": waits,
        "elsewhere": elsewhere,
        "types": coming.user if coming else None,
        "title": scenario.title,
        "language": scenario.language or tour.workspace.settings.language,
        "place": place if tour.begun else reader.t("tour.name"),
        "speaker": reader.t("tour.speaker", name=part.actor.name),
        "source": _source(tour, reader),
        "caption": _caption(tour),
        "hint": _hint(tour, thread, reader, waits=waits, interrupted=interrupted),
        "next": _next_label(tour, reader, coming, speaker if elsewhere else None),
        "trouble": bool(tour.trouble),
        "remedies": _remedies(tour),
        **_differences(tour, reader),
    }


def _caption(tour: Tour) -> str:
    if not tour.begun:
        return tour.scenario.about or tour.scenario.title
    return tour.scenario.turns[tour.begun - 1].note if tour.trouble in (None, "departed") else ""


def _source(tour: Tour, reader: Reader) -> str:
    reply_sources, models = tour.play.reply_sources, models_used(tour.workspace, tour.desk.config.model)
    if tour.is_live:
        names = reader.listed([reader.model(name) for name in models if name != OFFLINE])
        said = reader.t("tour.partly_live" if OFFLINE in models else "tour.live", models=names)
    elif reply_sources.source == "offline":
        said = reader.t("tour.offline")
    else:
        said = reader.t("tour.recorded" if reply_sources.source == "replay" else "tour.taken_over")
    return reader.t("tour.scripted", source=said) if tour.scenario.script else said


def _hint(tour: Tour, thread: Thread, reader: Reader, *, waits: bool, interrupted: bool) -> str:
    if tour.busy:
        return ""
    if tour.trouble == "refused" and tour.last and tour.last.refusal:
        return tour.last.refusal.sentence(reader.language)
    if tour.trouble:
        return reader.t(f"tour.trouble_{tour.trouble}")
    if waits:
        return reader.t("tour.waits")
    if not tour.coming:
        return reader.t("tour.ended_in_hand_off" if tour.ended_in_hand_off(thread) else "tour.ended")
    if interrupted and thread.hand_off:
        return reader.t("tour.interrupted_in_hand_off")
    if interrupted:
        return reader.t("tour.interrupted" if tour.is_live else "tour.interrupted_offline")
    return "" if tour.begun else reader.t("tour.how")


def _next_label(tour: Tour, reader: Reader, coming: Move | None, other_speaker: str | None) -> str:
    if other_speaker:
        return reader.t("tour.next_as", name=tour.workspace.settings.people[other_speaker].name)
    if not (coming or tour.busy):
        return reader.t("tour.finish")
    return reader.t("tour.next" if tour.begun else "tour.start")


def _remedies(tour: Tour) -> list[str]:
    reply_sources, trouble = tour.play.reply_sources, tour.trouble
    offered = {
        "again": trouble not in (None, "stopped", "withdrawn"),
        "recording": trouble == "provider_failed"
        and tour.is_live
        and recording_path(tour.scenario.file).exists(),
        "offline": trouble in ("provider_failed", "departed") and reply_sources.source != "offline",
    }
    return [remedy for remedy, helps in offered.items() if helps]


def _differences(tour: Tour, reader: Reader) -> dict[str, str]:
    if not (tour.last and tour.last.departures and tour.trouble == "departed"):
        return {}
    reason = reason_for_move(tour.play.result, tour.last, tour.workspace, reader)
    return {"details": str(reason), "report": reason.details}
