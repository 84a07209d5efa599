"""Chainlit's data layer, as a view of our store. Each call goes to the desk as the person who is asking."""

from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, NoReturn

from chainlit.data.base import BaseDataLayer
from chainlit.types import Feedback, PageInfo, PaginatedResponse, Pagination, ThreadDict, ThreadFilter
from chainlit.user import PersistedUser
from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from chat_app.web.chat.chat_user import ChatUser, CurrentUser
from chat_app.web.chat.projection import timestamp

_MAX_PAGE = 100
# Chainlit does not tell its data layer who is asking.
_chat_user: ContextVar[ChatUser] = ContextVar("chat_user")


async def signed_in_user(chat_user: CurrentUser) -> PersistedUser:
    """Replaces Chainlit's own sign-in."""
    _chat_user.set(chat_user)
    person = chat_user.person
    return PersistedUser(id=person.id, identifier=person.id, display_name=person.name, createdAt="")


class PlainErrors(APIRoute):
    """Chainlit's rating route sends any exception's text to the browser. This raises the exception again."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_plainly(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                raise (error.__cause__ if error.status_code == 500 else None) or error from None

        return handle_plainly


class History(BaseDataLayer):
    async def list_threads(
        self, pagination: Pagination, filters: ThreadFilter
    ) -> PaginatedResponse[ThreadDict]:
        chat_user, limit = _chat_user.get(), min(max(pagination.first, 1), _MAX_PAGE)
        found = await chat_user.desk.threads.list_own(
            chat_user.person,
            chat_user.workspace.id,
            search=filters.search or "",
            before=pagination.cursor,
            limit=limit,
        )
        page = PageInfo(len(found) == limit, startCursor=None, endCursor=found[-1].id if found else None)
        listed = [
            ThreadDict(
                id=thread.id,
                name=thread.title,
                createdAt=timestamp(thread.updated_at),
                userId=thread.owner,
                userIdentifier=thread.owner,
                tags=None,
                metadata=None,
                steps=[],
                elements=None,
            )
            for thread in found
        ]
        return PaginatedResponse(page, listed)

    async def get_thread_author(self, thread_id: str) -> str:
        return (await _chat_user.get().own_thread(thread_id)).owner

    async def update_thread(self, thread_id: str, name: str | None = None, *_: Any, **__: Any) -> None:
        chat_user = _chat_user.get()
        await chat_user.desk.threads.rename(chat_user.person, thread_id, name or "")

    async def delete_thread(self, thread_id: str) -> None:
        chat_user = _chat_user.get()
        await chat_user.desk.threads.delete(chat_user.person, thread_id)

    async def upsert_feedback(self, feedback: Feedback) -> str:
        chat_user = _chat_user.get()
        await chat_user.desk.threads.rate(chat_user.person, feedback.forId, feedback.value, feedback.comment)
        return feedback.forId

    async def delete_feedback(self, feedback_id: str) -> bool:
        chat_user = _chat_user.get()
        await chat_user.desk.threads.rate(chat_user.person, feedback_id, None)
        return True

    async def _unreachable(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("The desk stores turns, and the socket draws them.")

    get_user = create_user = get_thread = get_favorite_steps = build_debug_url = close = _unreachable
    create_step = update_step = delete_step = create_element = get_element = delete_element = _unreachable
