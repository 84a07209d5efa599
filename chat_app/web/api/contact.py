"""Leaving a way to be reached, while a conversation waits for a person."""

from pydantic import BaseModel, Field

from chat_app.web.api.routing import Caller, InThread, v1_router

router = v1_router("Conversations")


class Contact(BaseModel):
    details: str = Field(description="An email address, a phone number or any other text.")


@router.post("/threads/{thread_id}/contact")
async def leave_contact(caller: Caller, person: InThread, thread_id: str, contact: Contact) -> Contact:
    """Leaves a way to be reached, or replaces it. Operators see it with the hand-off, and no model does."""
    return Contact(details=await caller.desk.contacts.leave(person, thread_id, contact.details))


@router.delete("/threads/{thread_id}/contact", status_code=204)
async def remove_contact(caller: Caller, person: InThread, thread_id: str) -> None:
    """Deletes the contact details that were left in the conversation."""
    await caller.desk.contacts.remove(person, thread_id)
