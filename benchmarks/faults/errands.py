"""What people ask for. A message is "TICKET ERRAND WHO": that agent calls the errand's tool, and answers."""

REMOTE = ("ask_broker", "ask_courier")
"""Specialists that bill and write: one speaks OpenAI's protocol, and the other A2A."""
SHOP_WRITES = ("order", "cancel", "refund")
WRITES = ("pay", "notify", "book", *SHOP_WRITES, *REMOTE)
NEED_APPROVAL = ("pay", "cancel", "refund")
FOR_STAFF = "refund"
HAND_OFF = "hand_off"
ERRANDS = ("nothing", "track", *WRITES, HAND_OFF)

CALM = "C"
"""A ticket that starts with this meets no mishap."""


def ticket_in(text):
    return text.partition(" ")[0]


def answer_to(ticket):
    return f"That is all for {ticket}, and thank you for waiting."
