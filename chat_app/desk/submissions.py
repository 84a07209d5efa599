"""Records each form submission, so that a repeat, on any replica, gets the first one's reply."""

import asyncio
import logging
from dataclasses import dataclass

from chat_app.store import processes, submissions
from chat_app.store.database import Database, StoreUnavailable, with_retries
from chat_app.store.submissions import Submission
from chat_app.store.tokens import digest

log = logging.getLogger(__name__)

_WAIT_SECONDS = 600


@dataclass
class Submissions:
    _db: Database
    _process: str

    async def claim(self, browser_token: str, id: str, attempt: str) -> Submission | None:
        """The first submission with this id. It is the caller's own if it has this `attempt`."""
        return await self._db.write(submissions.claim, id, attempt, digest(browser_token), self._process)

    async def finish(self, browser_token: str, id: str, state: str, reply: bytes | None) -> None:
        browser = digest(browser_token)
        try:
            await with_retries(lambda: self._db.write(submissions.finish, id, browser, state, reply))
        except StoreUnavailable as error:
            log.warning("A form's reply could not be kept for its repeats: %s", error)

    async def wait_for(self, id: str) -> Submission | None:
        """Until it ends. It is still `running` if its process has died, or it takes too long."""
        pause, waited = 0.05, 0.0
        while (found := await self._db.read(submissions.get, id)) and found.state == "running":
            is_alive = await self._db.read(processes.is_alive, found.process, trust_silence=True)
            if not is_alive or waited > _WAIT_SECONDS:
                return await self._db.read(submissions.get, id)
            await asyncio.sleep(pause)
            pause, waited = min(pause * 1.5, 1), waited + pause
        return found
