"""What an administrator does with webhooks: see how they fare, send a test, and retry what failed."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.webhooks import events, request
from chat_app.desk.webhooks.sender import is_gone
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import webhooks as stored
from chat_app.store.database import Database
from chat_app.store.webhooks import Delivery, Receiver
from chat_app.workspace.definitions import Person
from chat_app.workspace.webhooks import Webhook

_FAILURES_LISTED = 20


@dataclass(frozen=True)
class Health:
    name: str
    counts: dict[str, int]
    """Deliveries by state."""
    gone: bool
    paused_until: float | None
    failing: list[Delivery]


@dataclass
class Webhooks:
    _db: Database
    _definitions: Definitions

    async def health(self, admin: Person, workspace_id: str, name: str | None = None) -> list[Health]:
        def read(connection: Connection, name: str, webhook: Webhook) -> Health:
            receiver = stored.receiver(connection, workspace_id, name)
            return Health(
                name,
                stored.counts(connection, workspace_id, name),
                is_gone(receiver, webhook),
                receiver.paused_until if receiver.paused_until > time.time() else None,
                stored.failing(connection, workspace_id, name, _FAILURES_LISTED),
            )

        return [await self._db.read(read, *each) for each in self._chosen(admin, workspace_id, name).items()]

    async def send_test(
        self, admin: Person, workspace_id: str, name: str | None = None
    ) -> dict[str, request.Outcome]:
        """One attempt for each, which is not stored."""
        event = {"type": "webhook.test", "timestamp": events.timestamp(time.time())}
        body = events.as_json(event | {"data": {"workspace": workspace_id}})
        env = self._definitions.workspace(workspace_id).env
        return {
            each: await request.post(webhook.url, webhook.secrets(env), events.new_message_id(), body)
            for each, webhook in self._chosen(admin, workspace_id, name).items()
        }

    async def retry(self, admin: Person, workspace_id: str, name: str | None = None) -> int:
        """Queues what failed for now, and forgets a 410 or a pause. Returns how many were queued."""

        def requeue(connection: Connection, name: str) -> int:
            stored.save_receiver(connection, Receiver(workspace_id, name))
            return stored.requeue(connection, workspace_id, name)

        return sum([await self._db.write(requeue, each) for each in self._chosen(admin, workspace_id, name)])

    def _chosen(self, admin: Person, workspace_id: str, name: str | None) -> dict[str, Webhook]:
        access.require_role(admin, workspace_id, "admin")
        webhooks = self._definitions.workspace(workspace_id).settings.webhooks
        if not webhooks:
            raise Refused("not_found", "desk.no_webhooks", workspace=workspace_id)
        if name is not None and name not in webhooks:
            raise Refused("not_found", "desk.no_webhook", name=name, names=", ".join(webhooks))
        return webhooks if name is None else {name: webhooks[name]}
