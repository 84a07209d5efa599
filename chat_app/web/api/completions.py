"""Each workspace as a model that speaks OpenAI's Chat Completions protocol."""

from dataclasses import replace

from fastapi import Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from chat_app.abilities.remote import chain
from chat_app.desk.conversations import messages
from chat_app.engine.turn import Turn
from chat_app.web.api import chores, protocol, schemas, streaming
from chat_app.web.api.retries import Retries
from chat_app.web.api.routing import NO_RETRY, Caller, json_reply, v1_router, who_calls

router = v1_router("OpenAI-compatible")


@router.get("/models")
async def list_models(caller: Caller) -> schemas.ModelList:
    """The caller's workspaces."""
    return schemas.ModelList(data=[schemas.Model(id=workspace) for workspace in caller.workspaces])


@router.get("/models/{workspace}")
async def get_model(caller: Caller, workspace: str) -> schemas.Model:
    """One of the caller's workspaces."""
    caller.require(workspace)
    return schemas.Model(id=workspace)


@router.post(
    "/chat/completions",
    response_model=schemas.ChatCompletion,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}},
)
async def create_chat_completion(request: Request, caller: Caller, asked: protocol.Completion) -> Response:
    """One turn, in a new conversation unless `frontdesk.thread` names one."""
    desk, person = caller.desk, caller.require(asked.model)
    incoming = replace(asked.incoming(), chain=chain.chain_of(request.headers))
    if (answer := chores.answer_to(asked)) is not None:
        done = chores.completion(asked, answer)
        if not asked.stream:
            return json_reply(done)
        return Response(streaming.whole(done), media_type="text/event-stream")

    who = who_calls(request, asked.model)

    async def start() -> Turn:
        messages.check_message(incoming)
        options, dry_run = asked.frontdesk, chain.is_dry_run(request.headers)
        async with desk.admission.admit(person):
            thread = await desk.outside_questions.thread_for(
                person, asked.model, options.thread, options.agent, dry_run=dry_run
            )
            send = desk.send if asked.stream else desk.ask
            return await send(person, thread, incoming, language=request.headers.get("accept-language"))

    retries: Retries = request.app.state.retries
    turn = await retries.turn_for(request, (person.id, await request.body()), start)
    await who()  # The key may have been revoked while the turn ran.
    if status := protocol.failure_status(turn):
        return JSONResponse(protocol.turn_error(turn, status), status, NO_RETRY)
    if not asked.stream:
        return json_reply(protocol.completion(turn))
    include_usage = bool(asked.stream_options and asked.stream_options.include_usage)
    updates = desk.threads.watch(person, turn.thread, turn.number, who=who)
    events = streaming.events(turn, updates, include_usage)
    headers = {"x-accel-buffering": "no", chain.THREAD_HEADER: turn.thread}
    return StreamingResponse(events, headers=headers, media_type="text/event-stream")
