"""Connects, changes and disconnects the model that answers in place of the stand-in. Local mode only."""

import asyncio
import secrets
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from chat_app.desk.config import Config, Mode
from chat_app.desk.connect.findings import Check, Diagnosis, Finding
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.models.endpoints import (
    COMPATIBLE,
    SERVICES,
    Endpoint,
    connected_endpoint,
    is_model_name,
    typed_url,
    usual_url,
)
from chat_app.models.prices import is_direct
from chat_app.models.protocol import ModelError
from chat_app.models.retirements import retirement_of
from chat_app.store.database import Database
from chat_app.workspace.connected_model import FILE_NAME, ConnectedModel, read_connected, write_connected
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

MODEL_CHECKS = Person(id="(model checks)", name="Model checks")
"""The ledger's name for what checking a model costs."""
ATTEMPT_SECONDS = 30 * 60
_LIST_SECONDS = 20


class NotListed(Exception):
    """The address or the key is wrong."""

    def __init__(self, check: Check, finding: Finding) -> None:
        self.check = check
        self.finding = finding


@dataclass
class Attempt:
    """A connection on its way to being made. It stays in memory, so that no page has to carry the key."""

    provider: str
    base_url: str = field(repr=False)
    key: str = field(repr=False)
    id: str = field(default_factory=secrets.token_urlsafe)
    models: list[str] = field(default_factory=list)
    diagnosis: Diagnosis | None = None
    """Of the model that was checked last."""

    def connection(self, model: str) -> ConnectedModel:
        return ConnectedModel(f"{self.provider}:{model}", self.base_url, self.key)


class Connector:
    def __init__(self, config: Config, mode: Mode, db: Database, definitions: Definitions) -> None:
        self._config = config
        self._mode = mode
        self._db = db
        self._definitions = definitions
        self._attempts: dict[str, Attempt] = {}

    def require_local(self) -> None:
        if not self._mode.local:
            raise Refused("forbidden", "connect.local_only")

    def current(self) -> ConnectedModel | None:
        self.require_local()
        return read_connected(self._config.home)

    def attempt(self, attempt_id: str) -> Attempt:
        self.require_local()
        if attempt_id not in self._attempts:
            raise Refused("not_found", "connect.expired")
        return self._attempts[attempt_id]

    async def begin(self, workspace: Workspace, provider: str, address: str, key: str) -> Attempt:
        """Asks for the provider's list of models. An empty address is the usual one. Raises NotListed."""
        self.require_local()
        if provider not in SERVICES:
            raise Refused("invalid", "connect.needs_provider")
        service, address = SERVICES[provider], address.strip()
        url = typed_url(service, address) if address else usual_url(service, workspace.env)
        # Another server's key must not go to OpenAI because its address was left out.
        if not url or (provider == COMPATIBLE and not address and url == service.url):
            raise NotListed("reachable", Finding("failed", "connect.needs_address"))
        return await self._list(workspace, Attempt(provider, url, key.strip()))

    async def begin_again(self, workspace: Workspace) -> Attempt:
        """With the stored key, and so at the stored address. Raises NotListed."""
        connected = self.current()
        if connected is None or (provider := connected.name.partition(":")[0]) not in SERVICES:
            raise Refused("not_found", "connect.expired")
        return await self._list(workspace, Attempt(provider, connected.base_url, connected.key))

    async def check_and_connect(self, workspace: Workspace, attempt_id: str, model: str) -> None:
        """Spends a little. The model is connected unless a check fails."""
        attempt = self.attempt(attempt_id)
        connection = attempt.connection(model.strip())
        endpoint = connected_endpoint(connection, workspace.env)
        if not is_model_name(endpoint.model) or endpoint.holds_key(endpoint.model):
            raise Refused("invalid", "connect.needs_model")
        attempt.diagnosis = diagnosis = await self.diagnose(endpoint, workspace)
        if not diagnosis.failed and attempt_id in self._attempts:  # Disconnecting meanwhile forgets it.
            await self._store(connection)

    async def connect_without_tools(self, attempt_id: str) -> None:
        attempt = self.attempt(attempt_id)
        if not (attempt.diagnosis and attempt.diagnosis.can_only_chat):
            raise Refused("conflict", "connect.expired")
        await self._store(attempt.connection(attempt.diagnosis.model.partition(":")[2]))

    async def disconnect(self) -> None:
        self.require_local()
        self._attempts.clear()
        await self._store(None)

    async def diagnose(self, endpoint: Endpoint, workspace: Workspace) -> Diagnosis:
        # Imported here, as below, so that working offline loads no HTTP client.
        from chat_app.desk.connect.doctor import diagnose

        self.require_local()
        return await diagnose(endpoint, workspace, self._db, MODEL_CHECKS, self._config.model_timeout)

    async def _list(self, workspace: Workspace, attempt: Attempt) -> Attempt:
        from chat_app.desk.connect.doctor import failure_of
        from chat_app.models.listing import list_models
        from chat_app.models.wire.connections import Connections

        endpoint = connected_endpoint(attempt.connection(""), workspace.env)
        try:
            async with aclosing(Connections(min(_LIST_SECONDS, self._config.model_timeout))) as connections:
                listed = await list_models(endpoint, connections)
        except ModelError as error:
            raise NotListed(*failure_of(error, endpoint)) from None
        for model in sorted(listed, key=lambda model: model.name.lower()):
            named = replace(endpoint, name=attempt.connection(model.name).name)
            retirement = model.retirement or (retirement_of(named) if is_direct(named) else None)
            if model.suits_agents and not (retirement and retirement.has_happened):
                attempt.models.append(model.name)
        self._attempts[attempt.id] = attempt
        asyncio.get_running_loop().call_later(ATTEMPT_SECONDS, self._attempts.pop, attempt.id, None)
        return attempt

    async def _store(self, connected: ConnectedModel | None) -> None:
        home = self._config.home
        try:
            write_connected(home, connected)
        except OSError as error:
            file, cause = home / FILE_NAME, error.strerror
            raise Refused("unavailable", "connect.not_saved", file=file, cause=cause) from None
        for workspace_id in list(self._definitions.workspaces):
            await self._definitions.refresh(workspace_id, store_changed=False)
