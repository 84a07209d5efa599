"""Dates, amounts and counts as a guest reads them."""

from datetime import date


def long_date(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def euros(cents: int) -> str:
    return f"€{cents / 100:,.2f}"


def counted(number: int, one: str, several: str) -> str:
    return f"one {one}" if number == 1 else f"{number} {several}"
