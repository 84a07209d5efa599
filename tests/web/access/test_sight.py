"""What a role may not see is never sent, and what an open socket may do follows the account."""

import io
import re
import zipfile

import pytest

from chat_app.store import accounts, tokens
from chat_app.store.accounts import Membership

LEVELS = ("agents", "steps", "details", "prompts")
# What the turn holds, and the least that one must see to be sent it.
HIDDEN = {
    "Billing": "agents",
    "PLAIN-SENTENCE": "steps",
    "TOOL-ARGUMENT": "details",
    "TOOL-RESULT": "details",
    "SPECIALIST-QUESTION": "details",
    r"(?<![\w.-])4,?321(?![\w-])": "details",
    r'\$\d+\.\d|"cost_usd": ?"0\.0*[1-9]': "details",
    "AGENT-INSTRUCTIONS": "prompts",
}


def exported_text(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def everything_sent(site, who, workspace):
    """About one turn, by the way in which it came."""
    login = site.token(who)[1]
    with site.socket(who, workspace=workspace, secret=login) as live:
        state = live.ask("ask_billing")
    thread, chat = state["thread"], f"/chat/{workspace}/{who}"
    with site.socket(who, thread, workspace, login) as resumed:
        resumed.until("first_interaction")

    def get(path):
        return site.request(who, "GET", f"{path}?workspace={workspace}&depth=detailed", login)

    return {
        "live": str(live.events),
        "resumed": str(resumed.events),
        "receipt": re.sub(r"<style>.*?</style>", "", get(f"/receipt/{thread}").text, flags=re.S),
        "page": get(f"{chat}/thread/{thread}").text,
        "summary": get(f"{chat}/thread/{thread}/summary").text,
        "projection": get(f"/projection/{thread}").text,
        "export": exported_text(get("/privacy/export").content),
        "api": site.request(who, "GET", f"/v1/turns/{state['turn']}").text,
    }


@pytest.mark.parametrize(
    ("who", "workspace", "sees"),
    [
        ("guest", "shop", "agents"),
        ("owner", "shop", "agents"),
        ("operator", "shop", "steps"),
        ("other", "vault", "details"),
        ("builder", "shop", "prompts"),
    ],
)
def test_a_role_is_sent_all_that_it_may_see_and_nothing_else(site, who, workspace, sees):
    sent = everything_sent(site, who, workspace)

    for pattern, needs in HIDDEN.items():
        found_in = {way for way, text in sent.items() if re.search(pattern, text)}
        if LEVELS.index(needs) > LEVELS.index(sees):
            assert found_in == set(), pattern
        else:
            assert {"live", "resumed"} <= found_in, pattern
    assert "Billing" in sent["receipt"]
    assert any("STAFF-AGENT" in text for text in sent.values()) == (who == "builder")


def test_a_change_of_role_or_groups_counts_from_the_next_turn_on_an_open_socket(site):
    who = "ana@example.com"
    with site.socket(who) as socket:
        first = socket.ask("ask_billing")
        assert "TOOL-RESULT" not in str(socket.events) and "STAFF-AGENT" not in site.model.requests[-1]

        site.store(accounts.set_membership, who, "shop", Membership("builder", ("staff",)))
        socket.say("ask_billing")
        socket.until("first_interaction", "opened")
        while first["turn"] in str(socket.until("window_message", '"completed"')):
            pass
        assert "TOOL-RESULT" in str(socket.events) and "STAFF-AGENT" in site.model.requests[-1]
    site.store(accounts.set_membership, who, "shop", Membership())


def test_a_revoked_login_can_neither_speak_nor_listen_on_its_open_socket(site):
    token, secret = site.token("owner")
    with site.socket("owner", secret=secret) as revoked:
        thread = revoked.ask("Hello")["thread"]
        site.store(tokens.revoke, "owner", token.id)

        with site.socket("owner", thread) as elsewhere:
            elsewhere.until("first_interaction")
            elsewhere.say("LATER-WORDS")
            elsewhere.until("window_message", '"completed"')
        revoked.until("reload")
        revoked.say("UNHEARD-WORDS")
        revoked.until("window_message", "unsent")

    assert "LATER-WORDS" not in str(revoked.events)
    assert not any("UNHEARD-WORDS" in request for request in site.model.requests)
