"""Gives what a guest has to the visitor who they turn out to be.

The conversations change owner at once. A turn that is running goes on as the guest, and follows when it ends.
"""

import time

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.engine.turn import Turn
from chat_app.store import guest_merges, privacy, signals, thread_lists, threads
from chat_app.store.guest_merges import Merge
from chat_app.workspace.definitions import Person

_IN_FLIGHT_SECONDS = 60
"""A request that was let in as the guest just before the merge may still be on its way."""


def begin(connection: Connection, merge: Merge) -> list[str]:
    """Returns the ids of the guest's conversations."""
    moved = privacy.owned_threads(connection, merge.workspace, merge.guest)
    guest_merges.add(connection, merge)
    _move(connection, merge, guest_merges.threads_of(connection, merge))
    return moved


def after_turn(connection: Connection, turn: Turn) -> Person:
    """Call it in the transaction that ends or pauses a turn, once its conversation is locked and idle.

    Returns whose turn it now is.
    """
    for merge in guest_merges.unfinished(connection, guest=turn.person.id) if turn.person.guest else ():
        _move(connection, merge, [turn.thread])
        return merge.person
    return turn.person


def resume(connection: Connection, merge: Merge) -> None:
    """Moves what has appeared since, and drops the merge once nothing more can."""
    is_over = time.time() - merge.at > _IN_FLIGHT_SECONDS
    is_over = is_over and not guest_merges.is_still_running(connection, merge)
    _move(connection, merge, guest_merges.threads_of(connection, merge))
    if is_over:
        guest_merges.remove(connection, merge.guest)


def finish_for(connection: Connection, workspace: str, person: str) -> None:
    """Before an erasure, since a merge holds the visitor's name and attributes."""
    for merge in guest_merges.unfinished(connection, workspace=workspace):
        if merge.person.id == person:
            _move(connection, merge, guest_merges.threads_of(connection, merge))
            guest_merges.remove(connection, merge.guest)


def _move(connection: Connection, merge: Merge, thread_ids: list[str]) -> None:
    changed = [
        thread_id
        for thread_id in thread_ids
        if (locked := threads.lock(connection, thread_id))
        and guest_merges.move_in_thread(connection, merge, locked[0])
    ]
    guest_merges.move_records(connection, merge)
    for thread_id in changed:  # Whoever still watches as the guest is then checked again, and cut off.
        signals.emit(connection, signals.NO_PROCESS, transactions.thread_topic(thread_id))
    if changed:
        signals.emit(connection, signals.NO_PROCESS, transactions.inbox_topic(merge.workspace))
        thread_lists.announce_thread_list(connection, merge.workspace, merge.person.id)
