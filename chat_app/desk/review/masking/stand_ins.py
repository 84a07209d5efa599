"""Invented personal details, of the same kind as those that they replace, so that tools accept them."""

import re

_NAMES = ("Robin", "Sample", "Jules", "Example", "Toni", "Instance", "Remy", "Specimen")


def invent(kind: str, found: str, number: int) -> str:
    """`number` counts from 0, and each gives another detail."""
    match kind:
        case "name":
            return _name(number)
        case "email":
            # With no digit, which could be taken for an order's number.
            return f"{_name(2 * number).lower()}@example.com"
        case "phone":
            # 555-0100 to 555-0199 are set aside for fiction.
            return f"+1 202 555 01{number:02}"
        case "card" if len(found) > 4:
            from stdnum import luhn

            digits = f"4000000000{number:05}"
            return digits + str(luhn.calc_check_digit(digits))
        case "iban":
            from stdnum import iban

            account = f"TEST000000{number:08}"
            return f"GB{iban.calc_check_digits(f'GB00{account}')}{account}"
        case "birth_date":
            return f"{1980 + number}-01-01"
        case "address" if " " in found and len(found) > 8:
            return f"{number + 1} Example Street"
    return _same_shape(found, number)


def _name(number: int) -> str:
    lap, place = divmod(number, len(_NAMES))
    return _NAMES[place] + "a" * lap


def _same_shape(found: str, number: int) -> str:
    """X for each letter and 9 for each digit, with the count at the end to tell two apart."""
    shape = re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "X", found))
    return shape[: -len(str(number))] + str(number)
