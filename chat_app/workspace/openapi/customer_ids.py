"""Guesses which parameters choose whose data a call reaches. benchmarks/customer_ids.py measures it."""

import re

from chat_app.workspace.openapi.binding import Place

_PERSON = (
    r"(?:customer|cust|user|account|acct|client|member|owner|buyer|shopper|guest|patient|contact|subscriber"
    r"|person|people|tenant|requester|employee|student|consumer|payer|cardholder|holder|visitor|cliente|usuario)"
)
_IDENTIFIER = r"(?:id|uuid|guid|gid|sid|number|no|num|key|ref|reference|code|identifier|email|login)"
_NAMES_A_PERSON = re.compile(
    rf"(?:.* )?{_PERSON}s? ?{_IDENTIFIER}s?|{_PERSON}s?|user ?names?|uid|on behalf of"
)
_EMAIL = re.compile(r"e ?mail(?: address)?")


def looks_like_a_customer(place: Place, path: str) -> bool:
    if not place.can_hold_an_id:
        return False
    names = [place.parameter.name, *place.keys]
    own = _words(names[-1]).removeprefix("x ").removeprefix("filter ")
    if _NAMES_A_PERSON.fullmatch(own):
        return True
    if place.parameter.location == "path":  # The `id` of /customers/{id}.
        before = path.partition(f"{{{place.parameter.name}}}")[0].rstrip("/").rpartition("/")[2]
        is_collection = "{" not in before and re.fullmatch(rf"{_PERSON}s?", _words(before))
        return bool(is_collection or _EMAIL.fullmatch(own))
    if len(names) > 1 and own == "id":
        return bool(re.fullmatch(rf"{_PERSON}s?", _words(names[-2])))
    return not place.keys and bool(_EMAIL.fullmatch(own))


def is_a_customer_only_here(place: Place) -> bool:
    """The `id` of /customers/{id} is an order's in the next operation, so it is bound in this one alone."""
    return not looks_like_a_customer(place, "")


def likely_source(place: Place) -> str:
    return "user.email" if "mail" in place.name.lower() else "user.external_id"


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+", name)).lower()
