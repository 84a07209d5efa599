"""Display names for the person ids in stored records."""

from collections.abc import Mapping

from chat_app.desk.access import OWNER
from chat_app.desk.connect.connector import MODEL_CHECKS
from chat_app.desk.spending.limits import INDEXING
from chat_app.engine.turn import NOTICES
from chat_app.store.privacy import ERASED
from chat_app.views.guests import display_name
from chat_app.views.reader import Reader
from chat_app.workspace.definitions import Person


def name_of(person_id: str, names: Mapping[str, str], reader: Reader) -> str:
    if person_id == OWNER.id:
        return reader.t("audit.terminal")
    if person_id == NOTICES.id:
        return NOTICES.name
    if person_id == INDEXING.id:
        return reader.t("usage.indexing")
    if person_id == MODEL_CHECKS.id:
        return reader.t("usage.model_checks")
    if person_id.startswith(ERASED):
        return reader.t("audit.erased_person", mark=person_id.removeprefix(ERASED))
    return display_name(person_id, names.get(person_id, person_id), reader)


def customer_label(person: Person, reader: Reader) -> str:
    """A guest's label, a visitor's name with their customer id, or else the name."""
    name = f"{person.name} · {person.external_id}" if person.visitor else person.name
    return name_of(person.id, {person.id: name}, reader)
