import pytest

from chat_app.workspace.loader import read_workspace
from chat_app.workspace.secrets import find_secrets
from tests.support.webhook_receiver import SECRET
from tests.support.workspaces import write_workspace


def read(tmp_path, secret=SECRET, **keys):
    webhook = {"url": "https://tickets.example.com/in", "secret_env": "HOOK"} | keys
    files = {".env": f"HOOK={secret}"}
    return read_workspace(
        write_workspace(tmp_path, {"front": {}}, files=files, webhooks={"tickets": webhook})
    )


@pytest.mark.parametrize(
    ("keys", "problem", "fix"),
    [
        ({"url": "tickets.example.com/in"}, "not a web address", "https://"),
        ({"url": "https:///in"}, "not a web address", "https://"),
        ({"url": "https://tickets.example.com:port/"}, "not a web address", "https://"),
        ({"url": "https://tickets..example.com/"}, "not a web address", "https://"),
        ({"url": "${NOWHERE}"}, "is not set", "NOWHERE=…"),
        ({"url": "https://me:hunter2@tickets.example.com/"}, "password", "signature"),
        ({"secret": ""}, "HOOK is not set", "frontdesk webhooks secret"),
        ({"secret": "hunter2"}, "not a webhook secret", "frontdesk webhooks secret"),
        ({"secret": "whsec_c2hvcnQ="}, "24 to 64 bytes", "frontdesk webhooks secret"),
        ({"secret_env": ["HOOK", "OLD"]}, "OLD is not set", "frontdesk webhooks secret"),
        ({"secret_env": SECRET}, "name of a variable", ".env"),
        ({"events": ["hand_off"]}, "hand_off", "hand_off.created"),
        ({"include": ["texts"]}, "texts", "text"),
    ],
)
def test_a_mistake_has_its_fix_and_shows_no_secret(tmp_path, keys, problem, fix):
    [mistake] = read(tmp_path, **keys)[1]
    assert problem in mistake.problem and fix in mistake.fix
    assert "hunter2" not in str(mistake) and SECRET[6:20] not in str(mistake)


@pytest.mark.parametrize("written", [["HOOK", "OLD"], "HOOK, OLD"])
def test_both_secrets_of_a_rotation_are_read_and_masked(tmp_path, written):
    unpadded = "whsec_" + "Zm9v" * 8 + "Zg"
    workspace, mistakes = read(tmp_path, f"{SECRET}\nOLD={unpadded}", secret_env=written)
    assert not mistakes
    assert workspace.settings.webhooks["tickets"].secrets(workspace.env) == [SECRET, unpadded]
    assert {SECRET, unpadded} <= find_secrets(workspace)


@pytest.mark.parametrize(("host", "warned"), [("tickets.example.com", True), ("[::1]:9000", False)])
def test_personal_data_over_plain_http_is_a_warning(tmp_path, host, warned):
    workspace, mistakes = read(tmp_path, url=f"http://{host}/in", include=["contact"])
    assert not mistakes and any("unencrypted" in each.problem for each in workspace.warnings) == warned
