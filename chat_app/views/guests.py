"""Guests have no names, so staff tell them apart by a short label made from the id."""

import re

from chat_app.desk.accounts.names import GUEST, VISITOR, code
from chat_app.store.invented import INVENTED
from chat_app.views.reader import Reader

_GUEST_ID = re.compile(rf"\b{GUEST}[0-9a-f]{{16}}\b")
_VISITOR_ID = re.compile(rf"\b{VISITOR}[0-9a-f]{{32}}\b")


def display_name(person_id: str, name: str, reader: Reader) -> str:
    """A guest's label, or else `name`. A visitor whose name is not at hand gets a label too."""
    if person_id.startswith(INVENTED):
        return reader.t("overview.invented_person", name=person_id.removeprefix(INVENTED))
    if _GUEST_ID.fullmatch(person_id) or (name == person_id and _VISITOR_ID.fullmatch(person_id)):
        return with_guest_labels(person_id, reader)
    return name


def with_guest_labels(text: str, reader: Reader) -> str:
    """For text from a tool, which may quote `ctx.user.id`."""
    text = _GUEST_ID.sub(lambda found: reader.t("accounts.guest_label", code=code(found[0])), text)
    return _VISITOR_ID.sub(lambda found: reader.t("visitors.label", code=code(found[0])), text)


def vouched_for(person_id: str) -> bool | None:
    """True for a visitor whom the website signed in, False for an anonymous guest, None for an account."""
    return True if _VISITOR_ID.fullmatch(person_id) else False if _GUEST_ID.fullmatch(person_id) else None
