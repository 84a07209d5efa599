"""Invented conversations are ordinary threads, told apart by their owner's id."""

INVENTED = "(invented)"
"""The prefix of the ids of invented customers and staff."""


def is_invented(person_id: str) -> bool:
    return person_id.startswith(INVENTED)
