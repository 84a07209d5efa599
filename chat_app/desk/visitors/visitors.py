"""Who a website's visitor is, by their token; admitting guests; and what a guest keeps on signing in."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.desk.accounts import names, throttle
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.config import Config, Mode
from chat_app.desk.errors import Refused
from chat_app.desk.visitors import merges, signed_tokens
from chat_app.desk.visitors.signed_tokens import TokenReader
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import tokens
from chat_app.store.database import Database
from chat_app.store.guest_merges import Merge
from chat_app.text.catalogue import t
from chat_app.workspace.workspace import Workspace

_HOUR = 3600


@dataclass
class Visitors:
    _config: Config
    _mode: Mode
    _db: Database
    _definitions: Definitions
    _callers: Callers

    async def authenticate(self, bearer: str, reader: TokenReader | None = None) -> dict[str, Member] | None:
        """Who they are, by workspace. None if it is neither kind of token; a bad one is refused."""
        if signed_tokens.looks_signed(bearer):
            local = [self._local_secret] if self._mode.local else []
            return (reader or TokenReader()).read(bearer, self._definitions.workspaces, local)
        if not bearer.startswith(tokens.GUEST_PREFIX):
            return None
        caller = await self._callers.authenticate("guest", bearer)
        token = caller.token if caller else None
        workspace = self._definitions.workspaces.get(token.label) if token else None
        if not (token and workspace and self.admits_guests(workspace)):
            raise Refused("unknown", "visitors.guest_ended")
        name = t("accounts.guest", workspace.settings.language)
        return {token.label: Member(workspace=token.label, id=names.GUEST + token.id, name=name, guest=True)}

    def sign(self, workspace_id: str, claims: Mapping[str, Any]) -> str:
        """A token for a pretend website, good for an hour. Only local mode signs or accepts one."""
        import jwt

        if not self._mode.local:
            raise Refused("forbidden", "page.not_for_you")
        return jwt.encode(
            {"aud": workspace_id, "exp": int(time.time()) + _HOUR, **claims}, self._local_secret
        )

    @cached_property
    def _local_secret(self) -> str:
        """Kept in a file, so that an open page outlives a restart."""
        path = self._config.home / "local-website-secret"
        with FileLock(f"{path}.lock"):
            if not (path.exists() and path.read_text()):
                path.touch(mode=0o600)
                path.write_text(secrets.token_hex(32))
            return path.read_text()

    def admits_guests(self, workspace: Workspace) -> bool:
        """In local mode a workspace's pretend website admits them too, unless a real site is listed."""
        settings = workspace.settings
        is_pretend = self._mode.local and not settings.website.origins
        return settings.guests or (is_pretend and (workspace.folder / "website").is_dir())

    async def admit_guest(self, workspace_id: str, address: str) -> str:
        """A new guest token, good for this workspace only."""
        workspace = self._definitions.workspaces.get(workspace_id)
        if not (workspace and self.admits_guests(workspace)):
            raise Refused("forbidden", "visitors.no_guests")
        seconds = self._callers.settings.login_hours * _HOUR

        def issue(connection: Connection) -> str:
            throttle.count_guest(connection, address)
            return tokens.issue(connection, "guest", None, seconds, workspace_id)[1]

        return await self._db.write(issue)

    async def merge(self, people: list[Member], guest_token: str) -> list[str]:
        """Gives all that the guest has to the signed-in visitor, and ends the guest token.

        `people` is the visitor in each of their workspaces. Returns the ids of the conversations that
        moved: none if the token has already ended, so that a repeat is harmless.
        """
        if not people or not all(person.visitor for person in people):
            raise Refused("forbidden", "visitors.merge_needs_visitor")
        if not guest_token.startswith(tokens.GUEST_PREFIX):
            raise Refused("invalid", "visitors.not_a_guest_token")

        def move(connection: Connection) -> list[str]:
            if not (token := tokens.find(connection, "guest", guest_token)):
                return []
            if not (person := next((each for each in people if each.workspace == token.label), None)):
                raise Refused("forbidden", "visitors.guest_elsewhere")
            if not tokens.revoke(connection, None, token.id):  # Another request got there first.
                return []
            since = token.created_at - _HOUR  # Replicas' clocks differ.
            return merges.begin(
                connection, Merge(names.GUEST + token.id, token.label, person, since, time.time())
            )

        return await self._db.write(move)
