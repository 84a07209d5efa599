"""Exporting and erasing a visitor's data on their behalf: they have no account with which to ask."""

import re
import unicodedata
from dataclasses import dataclass
from typing import IO

from chat_app.desk import access
from chat_app.desk.access import Member
from chat_app.desk.accounts import names
from chat_app.desk.errors import Refused
from chat_app.desk.review.privacy import PersonalData, Privacy
from chat_app.desk.visitors.signed_tokens import visitor_id
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import audit, customers
from chat_app.store.database import Database
from chat_app.workspace.definitions import Person


@dataclass
class CustomerData:
    _db: Database
    _definitions: Definitions
    _privacy: Privacy

    async def by_customer_id(self, admin: Person, workspace_id: str, typed: str) -> Member:
        """`typed` is the website's own id: the `sub` of their tokens."""
        access.require_role(admin, workspace_id, "admin")
        for external_id in dict.fromkeys((typed, typed.strip())):
            id = visitor_id(workspace_id, external_id)
            if await self._db.read(customers.is_known, workspace_id, id):
                found = await self.get(admin, workspace_id, id)
                return found.model_copy(update={"external_id": external_id})
        raise Refused("not_found", "visitors.no_customer", id=typed.strip()[: names.LONGEST])

    async def by_label(self, admin: Person, workspace_id: str, typed: str) -> Member:
        """`typed` is a label as staff see it, in any language, or only its code, or our id for them."""
        access.require_role(admin, workspace_id, "admin")
        code = re.sub("[^A-Z0-9]", "", unicodedata.normalize("NFKC", typed).upper())[-6:]
        known = await self._db.read(customers.ids_starting, workspace_id, (names.GUEST, names.VISITOR))
        found = known & {typed.strip()} or {id for id in known if names.code(id).replace("-", "") == code}
        if len(found) > 1:
            raise Refused("conflict", "visitors.label_shared", ids=", ".join(sorted(found)))
        if not found:
            raise Refused("not_found", "visitors.no_label", label=typed.strip()[: names.LONGEST])
        return await self.get(admin, workspace_id, found.pop())

    async def get(self, admin: Person, workspace_id: str, id: str) -> Member:
        """A visitor or an anonymous guest, by our id. Someone with an account acts for themselves."""
        access.require_role(admin, workspace_id, "admin")
        is_guest = id.startswith(names.GUEST)
        is_outsider = is_guest or id.startswith(names.VISITOR)
        if not (is_outsider and await self._db.read(customers.is_known, workspace_id, id)):
            raise Refused("not_found", "visitors.no_customer", id=id[: names.LONGEST])
        seen = (await self._db.read(customers.last_seen_as, workspace_id, [id])).get(id, Person(name=id))
        kind = {"id": id, "guest": is_guest, "visitor": not is_guest}
        return Member.model_validate(seen.model_dump() | kind | {"workspace": workspace_id})

    async def held_on(self, admin: Person, customer: Member) -> PersonalData:
        access.require_role(admin, customer.workspace, "admin")
        return await self._privacy.personal_data(customer, customer.workspace)

    def may_export(self, admin: Person, workspace_id: str) -> bool:
        """Where there is no `reviewer`, people are told that no member of staff reads their conversations."""
        return admin is access.OWNER or bool(self._definitions.workspace(workspace_id).settings.reviewer)

    async def export(self, admin: Person, customer: Member, file: IO[bytes]) -> None:
        access.require_role(admin, customer.workspace, "admin")
        if not self.may_export(admin, customer.workspace):
            raise Refused("forbidden", "visitors.export_at_terminal", workspace=customer.workspace)
        await self._db.write(audit.record, customer.workspace, admin.id, "customer_exported", customer.id)
        await self._privacy.export(customer, customer.workspace, file, by_themselves=False)

    async def erase(self, admin: Person, customer: Member) -> None:
        access.require_role(admin, customer.workspace, "admin")
        # First, so that the erasure takes the customer's id out of this entry too.
        await self._db.write(audit.record, customer.workspace, admin.id, "customer_erased", customer.id)
        await self._privacy.erase(customer, customer.workspace, by_themselves=False)
