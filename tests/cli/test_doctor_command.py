from chat_app.workspace.connected_model import ConnectedModel, write_connected
from tests.support.command import frontdesk
from tests.support.provider_server import KEY, ProviderServer
from tests.support.workspaces import write_workspace


def test_doctor_checks_each_model_in_use_once_and_its_exit_status_tells(tmp_path):
    agents = {
        "front": {"fallback_models": ["openai-chat:spare", "offline"]},
        "back": {"model": "openai-chat:house"},
    }
    prices = {"openai-chat:house": {"input": 1, "output": 5}}
    folder = write_workspace(tmp_path / "shop", agents, model="openai-chat:house", prices=prices)
    with ProviderServer() as provider:
        done = frontdesk("doctor", folder, "--json", env=provider.env)
        found = [(line["model"], line["ok"], line["cost_usd"]) for line in done.lines]
        assert found == [("openai-chat:house", True, "0.0004"), ("openai-chat:spare", True, None)]
        assert done.returncode == 0

        provider.key = KEY
        done = frontdesk("doctor", folder, "--model", "openai-chat:house", env=provider.env)
    assert (done.returncode, "OPENAI_API_KEY" in done.stdout) == (1, True)
    assert provider.env["OPENAI_API_KEY"] not in done.stdout + done.stderr


def test_doctor_checks_the_connected_model_which_scenarios_leave_alone(tmp_path, home):
    files = {"scenarios/hello.yaml": {"turns": [{"user": "Hello"}]}}
    folder = write_workspace(tmp_path / "shop", {"front": {}}, files=files)
    nothing = frontdesk("doctor", folder)
    assert (nothing.returncode, "Connect a model" in nothing.stderr) == (2, True)
    with ProviderServer(key=KEY) as provider:
        write_connected(home, ConnectedModel("vllm:house", provider.url, KEY))
        done = frontdesk("test", folder)
        assert (done.returncode, provider.requests) == (0, []), done.stdout + done.stderr
        done = frontdesk("doctor", folder)
    assert (done.returncode, done.stdout.count("Passed")) == (0, 7)
