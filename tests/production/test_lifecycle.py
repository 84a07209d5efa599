"""Replicas that start together on an empty database, and one that is told to leave."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest

from chat_app.store.schema import _LOCK_KEY
from tests.production.cluster import Cluster, open_folder
from tests.production.programs import PATIENCE, start_together, wait_for
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.server import Server
from tests.support.workspaces import write_workspace

QUESTION = {"model": "shop", "messages": [{"role": "user", "content": "Count."}]}
WAITING = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def test_replicas_migrate_at_the_same_time_and_sigterm_lets_turns_finish(stack):
    folder = stack.enter_context(open_folder())
    postgres = stack.enter_context(Cluster(folder))
    model = stack.enter_context(ModelServer(Answer("One two three.", stall_after=1)))
    http = stack.enter_context(httpx.Client(timeout=PATIENCE, trust_env=False))
    pool = stack.enter_context(ThreadPoolExecutor())
    shop = write_workspace(folder / "shop", {"front": {}}, model=MODEL)
    env = model.env | {"FRONTDESK_DATABASE_URL": postgres.url, "FRONTDESK_LOG": "json"}
    leaving, staying = (Server(folder / name, shop, env=env) for name in "ab")

    # Held back until both have found the database empty, so that they really race.
    with psycopg.connect(postgres.url, autocommit=True) as gate:
        gate.execute("SELECT pg_advisory_lock(%s)", [_LOCK_KEY])
        starting = pool.submit(start_together, stack, [leaving, staying])
        raced = wait_for(lambda: gate.execute(WAITING).fetchone() == (2,))
    starting.result()
    assert raced

    def ask(**more):
        return http.post(f"{leaving.url}/v1/chat/completions", json=QUESTION | more)

    with http.stream("POST", f"{leaving.url}/v1/chat/completions", json=QUESTION | {"stream": True}) as left:
        abandoned = json.loads(next(left.iter_lines()).removeprefix("data: "))["id"]
    plain, streamed = pool.submit(ask), pool.submit(ask, stream=True)
    assert wait_for(lambda: len(model.requests) == 3)

    leaving.process.send_signal(signal.SIGTERM)

    assert wait_for(lambda: http.get(f"{leaving.url}/readyz").status_code == 503)
    assert http.get(f"{leaving.url}/healthz").status_code == 200
    assert ask().status_code == 503
    model.release()
    assert plain.result().json()["frontdesk"]["answer"] == "One two three."
    assert "One two three." in streamed.result().text and streamed.result().text.endswith("[DONE]\n\n")
    assert leaving.process.wait(PATIENCE) == 0
    assert http.get(f"{staying.url}/v1/turns/{abandoned}").json()["answer"] == "One two three."
    assert "Traceback" not in leaving.output + staying.output
