"""Harbour Hotel's tools, a module for each desk. The hotel is invented: they read and write data/."""

from desks.billing import find_invoice, list_invoices, refund_invoice
from desks.emergencies import no_emergency, with_danger_notice, with_emergency_number
from desks.housekeeping import report_fault, report_lost_item, request_cleaning, request_items
from desks.restaurant import book_table, cancel_table, change_table, list_tables
from desks.room_service import order_food
from desks.rooms import book_room, cancel_booking, change_booking, check_room, list_bookings, list_rooms
from desks.spa import book_treatment, cancel_treatment, change_treatment, list_appointments

__all__ = [
    "book_room", "book_table", "book_treatment", "cancel_booking", "cancel_table", "cancel_treatment",
    "change_booking", "change_table", "change_treatment", "check_room", "find_invoice", "list_appointments",
    "list_bookings", "list_invoices", "list_rooms", "list_tables", "no_emergency", "order_food",
    "refund_invoice", "report_fault", "report_lost_item", "request_cleaning", "request_items",
    "with_danger_notice", "with_emergency_number",
]  # fmt: skip
