"""Look-ups by key that are asked for at the same moment share one query."""

import asyncio
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from sqlalchemy import Connection

from chat_app.store.database import Database

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_MOST_KEYS = 500


class SharedReads(Generic[K, V]):
    """It is no cache: a caller's query begins after their call, and sees all committed before."""

    def __init__(self, db: Database, query: Callable[[Connection, Sequence[K]], Mapping[K, V]]) -> None:
        self._db, self._query = db, query
        self._waiting: dict[K, list[asyncio.Future[V | None]]] = {}
        self._reads: set[asyncio.Task[None]] = set()

    def get(self, key: K) -> asyncio.Future[V | None]:
        if not self._waiting or len(self._waiting) >= _MOST_KEYS:
            self._waiting = {}
            self._reads.add(read := asyncio.create_task(self._read(self._waiting)))
            read.add_done_callback(self._reads.discard)
        answer = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, []).append(answer)
        return answer

    async def _read(self, waiting: dict[K, list[asyncio.Future[V | None]]]) -> None:
        if self._waiting is waiting:
            self._waiting = {}
        found: Mapping[K, V] = {}
        failure = None
        try:
            found = await self._db.read(self._query, list(waiting))
        except Exception as error:
            failure = error
        for key, answers in waiting.items():
            for answer in answers:
                if answer.cancelled():
                    continue
                if failure:
                    answer.set_exception(failure)
                else:
                    answer.set_result(found.get(key))
