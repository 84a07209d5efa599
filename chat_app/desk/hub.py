"""Publish and subscribe, within this process and across processes.

A subscriber keeps only the latest value for each key, so a slow reader blocks nobody and its backlog stays
small.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from chat_app.store import signals
from chat_app.store.database import Database
from chat_app.store.topic_filter import TopicFilter

log = logging.getLogger(__name__)


class Subscription:
    def __init__(self) -> None:
        self._updates: dict[str, Any] = {}
        self._arrived = asyncio.Event()

    def put(self, key: str, value: Any) -> None:
        self._updates[key] = value
        self._arrived.set()

    async def next(self, timeout: float | None = None) -> dict[str, Any]:
        """By key, what has changed since the last call; nothing if `timeout` passes first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._arrived.wait()
        self._arrived.clear()
        updates, self._updates = self._updates, {}
        return updates


class Hub:
    def __init__(self, process: str) -> None:
        self.process = process
        """This process's id, which marks its signals and the turns that it runs."""
        self._listeners: dict[str, list[Callable[[str, Any], None]]] = {}
        self._topics = TopicFilter(self._listeners)

    @contextmanager
    def listening(self, topic: str, listener: Callable[[str, Any], None]) -> Iterator[None]:
        """Hears of every change that commits from now on, so read the state after entering."""
        if topic not in self._listeners:
            self._listeners[topic] = []
            self._topics.add(topic)
        self._listeners[topic].append(listener)
        try:
            yield
        finally:
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]

    @contextmanager
    def subscribe(self, topic: str) -> Iterator[Subscription]:
        subscription = Subscription()
        with self.listening(topic, subscription.put):
            yield subscription

    def publish(self, topic: str, key: str = "", value: Any = None) -> None:
        """Notifies this process only. Others are notified by `signals.emit`, which carries no value."""
        for listener in self._listeners.get(topic, ()):
            listener(key, value)

    async def relay(self, db: Database) -> None:
        while True:
            try:
                async for heard in signals.listen(db, self.process, self._topics):
                    if heard is None:
                        self._notify_all()
                    for topic, key in dict.fromkeys(heard or ()):
                        self.publish(topic, key)
            except Exception as error:
                log.warning("Lost touch with the other processes; trying again: %s", error)
            await asyncio.sleep(1)

    def _notify_all(self) -> None:
        """Publishes the empty key, which means that anything may have changed while we were not listening."""
        for topic in list(self._listeners):
            self.publish(topic)
