import pytest

from chat_app.models.endpoints import find_endpoint, key_hint
from tests.support.model_server import refuses


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/ ", "/v1/chat/completions"])
async def test_a_local_server_needs_no_key_however_its_address_is_typed(server, call, tail):
    call.env = {"OLLAMA_BASE_URL": server.origin + tail}
    await call(model="ollama:qwen3:8b")
    [seen] = server.requests
    assert (seen.path, seen.body["model"]) == ("/v1/chat/completions", "qwen3:8b")
    assert "authorization" not in seen.headers


async def test_a_workspaces_provider_gets_its_own_secrets_and_no_error_repeats_them(server, call):
    gateway = {
        "base_url": f"{server.url}?code=query-secret",
        "api_key_env": "GATEWAY_KEY",
        "headers": {"X-Team": "Token header-secret"},
    }
    call.settings = {"providers": {"gateway": gateway}}
    call.env["GATEWAY_KEY"] = "key-secret\n"
    server.script(refuses(401, "Not key-secret, header-secret or query-secret."))
    error = await call.fails(model="gateway:house")
    [seen] = server.requests
    assert seen.path == "/v1/chat/completions?code=query-secret"
    assert (seen.headers["authorization"], seen.headers["x-team"]) == (
        "Bearer key-secret",
        "Token header-secret",
    )
    assert error.detail == "HTTP 401: Not [hidden], [hidden] or [hidden]."


async def test_a_missing_key_is_named_and_nothing_is_sent(server, call):
    call.settings = {"providers": {"gateway": {"base_url": server.url, "api_key_env": "GATEWAY_KEY"}}}
    error = await call.fails(model="gateway:house")
    assert (error.code, error.retryable, server.requests) == ("no_key", False, [])
    assert "GATEWAY_KEY" in error.detail


@pytest.mark.parametrize(
    ("env", "code", "named"),
    [
        ({}, "no_key", "OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "“sk-pasted”"}, "bad_key", "OPENAI_API_KEY"),
        ({"OPENAI_BASE_URL": "localhost:8080"}, "unreachable", "OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "http://localhost:port/v1"}, "unreachable", "OPENAI_BASE_URL"),
    ],
)
def test_a_setting_that_cannot_work_is_named(workspace_with, env, code, named):
    fault = find_endpoint("openai-chat:house", workspace_with(env)).config_error()
    assert fault.code == code
    assert named in fault.detail


def test_a_key_in_the_environment_suggests_the_flag_that_would_use_it():
    assert key_hint({"GEMINI_API_KEY": "k"}).startswith("--model google:gemini-")
    assert key_hint({"OPENAI_API_KEY": " ", "OLLAMA_API_KEY": "k"}) is None
