from datetime import date
from typing import Literal

from chat_app import tool

NAMES = {"cabin": {"Pine": ["pino", "松木"], "Lake": ["lago", "湖景"]}}


@tool(
    needs_approval=True,
    local=True,
    aliases=NAMES,
    says="Booked as C-1. Anything else?",
    examples=["Book a cabin", "Reserva una cabaña", "预订木屋"],
)
def book_cabin(cabin: Literal["Pine", "Lake"], arrival: date, nights: int) -> dict:
    """Reservar una cabaña. 预订木屋。"""
    return {}
