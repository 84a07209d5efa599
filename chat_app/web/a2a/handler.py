"""A2A's methods, behind the SDK's JSON-RPC dispatcher.

The SDK's own handler is not used: it keeps tasks in a store and queues of its own, and ours are turns.
"""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, NoReturn

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from a2a.utils import task as task_options
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from sse_starlette.sse import AppStatus
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from chat_app.desk.errors import Reason, Refused
from chat_app.engine.turn import Turn
from chat_app.store.database import StoreUnavailable
from chat_app.text.catalogue import t
from chat_app.web.a2a import messages
from chat_app.web.a2a.tasks import events_of, has_ended, task_of
from chat_app.web.a2a.turns import CallerTurns
from chat_app.web.api.routing import refusal_reply
from chat_app.web.identity import api_visitor_of, language_of
from chat_app.workspace.definitions import Person

log = logging.getLogger(__name__)

# The SDK logs each of a caller's mistakes with a traceback that quotes their message.
for _name in ("server.routes.jsonrpc_dispatcher", "compat.v0_3.jsonrpc_adapter", "utils.version_validator"):
    logging.getLogger(f"a2a.{_name}").setLevel(logging.CRITICAL)
# It would cut every stream at SIGTERM, while the server lets running turns finish.
AppStatus.disable_automatic_graceful_drain()

_ERRORS: dict[Reason, type[errors.A2AError]] = {
    "invalid": errors.InvalidParamsError,
    "not_found": errors.InvalidParamsError,
    "conflict": errors.UnsupportedOperationError,
}
"""The protocol has no error for the other reasons, so they also get `/v1`'s HTTP status."""


async def respond(request: Request, person: Person, workspace: str) -> Response:
    language = language_of(request)
    # The guard checks a body only when it is declared as JSON.
    if not request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
        raise HTTPException(415, t("a2a.not_json", language))
    await request.body()  # Here, so that one that is too large gets its HTTP status.

    async def who() -> Person:
        return (await api_visitor_of(request)).require(workspace)

    turns = CallerTurns(request.app.state.desk, workspace, person, who, request.headers)
    handler = Handler(turns, language)
    response = await JsonRpcDispatcher(handler, enable_v0_3_compat=True).handle_requests(request)
    if handler.refusal:
        as_on_v1 = refusal_reply(request, handler.refusal)
        response.status_code = as_on_v1.status_code
        if "retry-after" in as_on_v1.headers:
            response.headers["retry-after"] = as_on_v1.headers["retry-after"]
    return response


class Handler(RequestHandler):
    """Serves one request."""

    def __init__(self, turns: CallerTurns, language: str) -> None:
        self._turns = turns
        self._language = language
        self.refusal: Refused | None = None
        """One that the protocol has no error for."""

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Task:
        with self._protocol_errors():
            turn = await self._receive(params)
            if not params.configuration.return_immediately:
                turn = await self._turns.wait(turn, _is_idle)
            await self._turns.who()  # The key may have been revoked while the turn ran.
            return task_options.apply_history_length(task_of(turn), params.configuration)

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with self._protocol_errors():
            turn = await self._receive(params)
            async with aclosing(events_of(self._turns.follow(turn, _is_idle))) as events:
                async for event in events:
                    yield event

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with self._protocol_errors():
            if has_ended(turn := await self._turns.get(params.id)):
                raise Refused("conflict", "a2a.task_ended")
            async with aclosing(events_of(self._turns.follow(turn, has_ended))) as events:
                async for event in events:
                    yield event

    @validate_request_params
    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> types.Task:
        task_options.validate_history_length(params)
        with self._protocol_errors():
            return task_options.apply_history_length(task_of(await self._turns.get(params.id)), params)

    @validate_request_params
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> types.Task:
        with self._protocol_errors():
            turn = await self._turns.cancel(await self._turns.get(params.id))
            if turn.status != "cancelled":
                raise errors.TaskNotCancelableError(t("a2a.task_ended", self._language))
            return task_of(turn)

    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
        task_options.validate_page_size(size)
        task_options.validate_history_length(params)
        last_seen = task_options.decode_list_tasks_cursor(params.page_token)
        if params.page_token and not last_seen:
            raise errors.InvalidParamsError(t("a2a.bad_page", self._language))
        with self._protocol_errors():
            tasks = [
                task_options.apply_history_length(task, params)
                for task in map(task_of, await self._turns.recent(params.context_id))
                if params.status in (types.TaskState.TASK_STATE_UNSPECIFIED, task.status.state)
                and task.status.timestamp.ToNanoseconds() >= params.status_timestamp_after.ToNanoseconds()
            ]
        tasks.sort(key=lambda task: _cursor(task).sort_key(), reverse=True)
        rest = [task for task in tasks if not last_seen or _cursor(task).sort_key() < last_seen.sort_key()]
        token = task_options.encode_list_tasks_cursor(_cursor(rest[size - 1])) if len(rest) > size else ""
        return types.ListTasksResponse(
            tasks=rest[:size], next_page_token=token, page_size=size, total_size=len(tasks)
        )

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError

    async def _refuse_push(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError(t("a2a.no_push", self._language))

    on_create_task_push_notification_config = on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _refuse_push

    async def _receive(self, params: types.SendMessageRequest) -> Turn:
        task_options.validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError(t("a2a.no_push", self._language))
        return await self._turns.receive(params.message, messages.text_of(params.message, self._language))

    @contextmanager
    def _protocol_errors(self) -> Iterator[None]:
        """The dispatcher would send the caller the text of any other exception."""
        try:
            yield
        except errors.A2AError:
            raise
        except StoreUnavailable:
            raise self._error_for(Refused("unavailable", "desk.unavailable")) from None
        except Refused as refusal:
            raise self._error_for(refusal) from None
        except Exception:
            log.exception("An A2A request failed")
            raise errors.InternalError from None

    def _error_for(self, refusal: Refused) -> errors.A2AError:
        kind = errors.TaskNotFoundError if refusal.key == "desk.no_turn" else _ERRORS.get(refusal.reason)
        self.refusal = None if kind else refusal
        code = refusal.key.partition(".")[2]
        return (kind or errors.InvalidRequestError)(refusal.sentence(self._language), {"code": code})


def _is_idle(turn: Turn) -> bool:
    return turn.status != "running"


def _cursor(task: types.Task) -> task_options.ListTasksCursor:
    return task_options.ListTasksCursor(task.status.timestamp.ToNanoseconds(), task.id)
