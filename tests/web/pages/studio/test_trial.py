"""Try it without its script, and with requests that its script would not send."""

import json

import pytest

from chat_app.web.pages.studio.trial import LINES
from tests.support.studio import edit
from tests.support.workspaces import converse

AS_ANA = {"try_as": "ana", "try_agent": "front"}


async def streamed(screen, **typed):
    form = screen._fields(screen.soup.find(id="design")) | typed
    del form["form_id"]
    reply = await screen.client.post(
        screen.soup.find(id="trial")["data-action"], data=form, headers={"accept": LINES}
    )
    return [json.loads(line) for line in reply.text.splitlines()]


async def test_a_hand_off_reaches_no_inbox_and_can_be_taken_back(desk, visit):
    await edit(desk, "front", hand_off=True)
    screen = await (await visit("/agents/front")).press(
        "Send", AS_ANA | {"question": "I want to talk to a person"}
    )
    assert "No operator sees a trial" in screen.text
    assert await desk.hand_offs.open_to(desk.person("shop", "omar"), "shop") == []
    screen = await screen.press("Go back to the assistant")
    assert "No operator sees a trial" not in screen.text and len(screen.soup.select(".fd-turn")) == 1


@pytest.mark.parametrize("action", ["decide:approve", "edit"])
async def test_a_trial_reaches_no_card_but_its_own(desk, folder, visit, action):
    real = await converse(desk, folder, person="bea")
    turn = await real.ask("Refund invoice 88.")
    screen = await (await visit("/agents/billing")).press(
        "Send", AS_ANA | {"question": "Is invoice 88 paid?"}
    )
    updates = await streamed(screen, do=f"{action}:{turn.approvals[0].id}", entries='{"number": ["7"]}')
    assert updates[-1]["error"] == "That request is no longer waiting for approval."
    assert (await desk.threads.read_turn(real.person, turn.id)).approvals == turn.approvals


async def test_a_card_or_form_of_a_trial_that_has_ended_says_so(desk, visit):
    screen = await (await visit("/agents/billing")).press("Send", AS_ANA | {"question": "Refund invoice 88."})
    assert "Here you decide for them" in screen.text
    assert "no longer" in (await streamed(screen, do="decide:approve:none"))[-1]["error"]
    assert (await streamed(screen, do="form:refund_invoice", entries="["))[-1]["error"]
    desk.dry_runs.clear()
    assert "This trial has ended" in (await screen.press("Approve")).error("question")


async def test_a_trial_says_what_went_wrong_and_nothing_when_nothing_did(visit):
    screen = await (await visit("/agents/front")).press("Send", AS_ANA | {"question": "Hello!"})
    assert not screen.soup.select(".fd-turn > .fd-caveat")
    screen = await screen.press("Send", AS_ANA | {"question": "Who painted the Night Watch?"})
    [note] = screen.soup.select(".fd-turn > .fd-caveat")
    assert note.text.startswith("Unanswered") and "had no specialist" in note.text
