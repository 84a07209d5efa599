import asyncio
import io
import zipfile

import httpx
import openai
import pytest

from chat_app.store import audit, turns
from chat_app.web.guard import BODY_LIMIT
from tests.support.model_server import Answer, calls
from tests.support.visitors import sign
from tests.web.api.shop import CONSULTS, HANDS_OFF, handed_off, replica


def said(thread):
    return [(each["role"], each["text"]) for each in thread["messages"]]


async def test_a_customer_is_handed_to_a_person_and_reads_the_reply(shop, model):
    thread = await handed_off(shop, model)
    await shop.visitor.post(f"/threads/{thread}/contact", details="555 0100")
    [waiting] = (await shop.olga.get("/inbox", workspace="shop"))["hand_offs"]
    assert (waiting["thread"], waiting["state"], waiting["unanswered"]) == (thread, "waiting", True)
    assert (waiting["person"]["name"], waiting["reason"]) == ("Vera", "Wants a person")
    assert waiting["contact"] == "555 0100"

    await shop.olga.post(f"/threads/{thread}/replies", text="I am here.")
    [listed] = (await shop.visitor.get("/threads", workspace="shop"))["data"]
    assert (listed["replies"], listed["hand_off"]["state"]) == (1, "claimed")
    assert listed["hand_off"]["operator"] == "Olga"
    assert (await shop.omar.get("/inbox", workspace="shop"))["hand_offs"] == []
    assert (await shop.omar.request("GET", f"/threads/{thread}")).status_code == 404

    await shop.visitor.ask("Thanks", thread=thread)
    await shop.olga.post(f"/threads/{thread}/hand-back")
    read = await shop.visitor.get(f"/threads/{thread}")
    assert said(read)[2:4] == [("operator", "I am here."), ("user", "Thanks")]
    assert (said(read)[-1][0], read["hand_off"], read["replies"], read["notices"]) == ("notice", None, 1, 1)
    assert len(model.requests) == 1


async def test_a_completion_sent_during_a_hand_off_reaches_the_operator(shop, model):
    async def complete(text, **options):
        body = {"model": "shop", "messages": [{"role": "user", "content": text}], "frontdesk": options}
        return (await shop.visitor.post("/chat/completions", **body))["frontdesk"]

    model.script(HANDS_OFF)
    thread = (await complete("I need a person"))["thread"]
    assert (await complete("Order 7 is late", thread=thread))["status"] == "handed_off"

    assert said(await shop.olga.get(f"/threads/{thread}"))[-1] == ("user", "Order 7 is late")
    await shop.olga.post(f"/threads/{thread}/replies", text="It left today.")
    assert said(await shop.visitor.get(f"/threads/{thread}"))[-1] == ("operator", "It left today.")


@pytest.mark.parametrize("stream", [False, True])
async def test_a_client_that_shows_only_a_completions_text_is_told_how_to_go_on(shop, model, stream):
    model.script(HANDS_OFF)
    async with openai.AsyncOpenAI(base_url=f"{shop.address}/v1", api_key=sign("shop")) as client:
        messages = [{"role": "user", "content": "I need a person"}]
        reply = await client.chat.completions.create(model="shop", messages=messages, stream=stream)
        if stream:
            text = "".join([chunk.choices[0].delta.content or "" async for chunk in reply])
        else:
            text = reply.choices[0].message.content

    [thread] = (await shop.visitor.get("/threads", workspace="shop"))["data"]
    assert f"GET /v1/threads/{thread['id']}" in text and "frontdesk.thread" in text
    assert "frontdesk.thread" not in str(await shop.visitor.get(f"/threads/{thread['id']}"))


async def test_a_conversation_is_claimed_passed_on_released_and_taken_back(shop, model):
    thread = await handed_off(shop, model)

    async def holder():
        return (await shop.visitor.get(f"/threads/{thread}"))["hand_off"]["operator"]

    for refused in (" ", "x" * 100_001):
        reply = await shop.olga.request("POST", f"/threads/{thread}/replies", json={"text": refused})
        assert (reply.status_code, await holder()) == (400, None)
    await shop.olga.post(f"/threads/{thread}/claim")
    second = await shop.omar.request("POST", f"/threads/{thread}/replies", json={"text": "Mine"})
    assert (second.status_code, await holder()) == (409, "Olga")
    await shop.olga.post(f"/threads/{thread}/release", to="omar")
    [held] = (await shop.ruth.get("/inbox", workspace="shop"))["held_by_colleagues"]
    assert held["operator"] == "Omar"
    await shop.ruth.post(f"/threads/{thread}/release")
    assert await holder() is None

    await shop.visitor.post(f"/threads/{thread}/take-back")
    assert (await shop.olga.get("/inbox", workspace="shop"))["hand_offs"] == []
    model.script("Back again.")
    assert (await shop.visitor.ask("Hello", thread=thread))["answer"] == "Back again."


async def test_an_operators_reply_with_one_key_is_stored_once(shop, model):
    thread = await handed_off(shop, model)
    for text, key in (("Yes", "a"), ("No", "b"), ("Yes", "a"), ("Yes", "c")):
        await shop.olga.request(
            "POST", f"/threads/{thread}/replies", {"idempotency-key": key}, json={"text": text}
        )

    assert [text for _, text in said(await shop.visitor.get(f"/threads/{thread}"))[2:]] == [
        "Yes",
        "No",
        "Yes",
    ]


@pytest.mark.parametrize("meanwhile", ["release", "hand-back"])
async def test_a_late_resend_of_a_reply_gives_the_first_result_and_claims_nothing(shop, model, meanwhile):
    path = f"/threads/{await handed_off(shop, model)}"

    async def send():
        reply = await shop.olga.request(
            "POST", f"{path}/replies", {"idempotency-key": "a"}, json={"text": "Goodbye"}
        )
        return reply.json(), await shop.visitor.get(path)

    first, _ = await send()
    await shop.olga.post(f"{path}/{meanwhile}")
    before = await shop.visitor.get(path)
    assert await send() == (first, before)


@pytest.mark.parametrize(
    ("status", "method", "path", "options"),
    [
        (404, "GET", "/nothing", {}),
        (405, "PUT", "/threads", {}),
        (403, "GET", "/models", {"headers": {"origin": "https://other.example"}}),
        (413, "POST", "/threads", {"json": {"text": "x" * BODY_LIMIT}}),
    ],
)
async def test_a_request_that_reaches_no_route_gets_the_same_shape_of_error(
    shop, status, method, path, options
):
    async with httpx.AsyncClient(trust_env=False) as http:
        reply = await http.request(method, f"{shop.address}/v1{path}", **options)
    assert (reply.status_code, set(reply.json()["error"])) == (status, {"message", "type", "param", "code"})


@pytest.mark.parametrize("settings", [{"sees": {"operator": "agents"}}])
async def test_customers_and_the_inbox_get_only_what_sees_allows(shop, model):
    model.script(*CONSULTS, "It is coming.", HANDS_OFF)
    thread = (await shop.visitor.ask("Where is my order?", "shop"))["thread"]
    await shop.visitor.ask("A person, please", thread=thread)
    async with shop.visitor.follow(thread) as stream:
        await stream.until("hand_off")
    shown = [
        stream.seen,
        await shop.visitor.get(f"/threads/{thread}"),
        await shop.olga.get("/inbox", workspace="shop"),
    ]

    assert [each.data["name"] for each in stream.seen if each.name == "step"] == ["orders"]
    assert "Wants a person" not in str(shown[:2])
    for hidden in ("TOOL-", "PLAIN-SENTENCE", "cost_usd", "house"):
        assert hidden not in str(shown)
        assert hidden in str(await shop.bea.get(f"/threads/{thread}"))


async def test_a_reviewers_reading_is_audited_and_the_owners_is_not(shop):
    thread = (await shop.ada.ask("Hello", "shop"))["thread"]
    await shop.ada.get(f"/threads/{thread}")
    await shop.bea.get(f"/threads/{thread}")
    async with shop.bea.follow(thread) as stream:
        await stream.until("turn")

    entries = await shop.desk.db.read(audit.recent, "shop", "", 10, action="reviewed")
    assert [each.actor for each in entries] == ["bea", "bea"]


async def test_someone_elses_conversation_or_turn_reads_like_one_that_never_was(shop):
    turn = await shop.ada.ask("Hello", "shop")
    for method, path, real, body in (
        ("GET", "/threads/{}", turn["thread"], None),
        ("POST", "/turns/{}/rating", turn["id"], {"value": "up"}),
        ("POST", "/turns/{}/form", turn["id"], {"tool": "refund", "values": {}}),
    ):
        theirs, missing = [
            await shop.visitor.request(method, path.format(id), json=body) for id in (real, "x9")
        ]
        assert (theirs.status_code, theirs.text.replace(real, "x9")) == (404, missing.text)


async def test_pages_hold_each_conversation_once_though_the_last_of_a_page_changes_or_goes(shop):
    threads = [(await shop.ada.ask(f"Topic {n}%", "shop"))["thread"] for n in range(5)]
    await shop.visitor.ask("Not hers", "shop")

    first = await shop.ada.get("/threads", workspace="shop", limit=2)
    await shop.ada.ask("More", thread=first["data"][-1]["id"])
    second = await shop.ada.get("/threads", workspace="shop", limit=2, after=first["next"])
    await shop.ada.request("DELETE", f"/threads/{second['data'][-1]['id']}")
    third = await shop.ada.get("/threads", workspace="shop", limit=2, after=second["next"])

    assert [each["id"] for page in (first, second, third) for each in page["data"]] == threads[::-1]
    assert (second["has_more"], third["has_more"], third["next"]) == (True, False, None)
    assert (await shop.ada.request("GET", "/threads?workspace=shop&after=soon")).status_code == 400


async def test_a_renamed_conversation_is_found_by_its_new_title(shop):
    thread, _ = [(await shop.ada.ask(text, "shop"))["thread"] for text in ("Hello", "Hello 500")]
    await shop.ada.request("PATCH", f"/threads/{thread}", json={"title": "50% off"})

    found = await shop.ada.get("/threads", workspace="shop", search="50% OFF")
    assert [each["id"] for each in found["data"]] == [thread]


async def test_a_message_resent_to_two_replicas_at_once_runs_once(shop, model):
    async def send(client, path, key, **body):
        return (await client.request("POST", path, {"idempotency-key": key}, json=body)).json()

    async with replica(shop.folder) as other:
        clients = [shop.visitor, other.nobody.with_token(sign("shop"))] * 2
        first = await asyncio.gather(
            *(send(c, "/threads", "a", workspace="shop", text="Hi") for c in clients)
        )
        await shop.visitor.ended(first[0])
        path = f"/threads/{first[0]['thread']}/messages"
        second = await asyncio.gather(*(send(c, path, "b", text="Again") for c in clients))
        await shop.visitor.ended(second[0])

    assert len({each["id"] for each in first}) == len({each["id"] for each in second}) == 1
    assert len(model.requests) == 2
    # A key that is used again, or by someone else, loses no message.
    assert (await send(shop.visitor, path, "b", text="Other words"))["id"] != second[0]["id"]
    assert (await send(shop.ada, "/threads", "a", workspace="shop", text="Hi"))["id"] != first[0]["id"]


async def test_a_message_is_accepted_before_its_answer_and_can_be_stopped(shop, model):
    model.script(Answer("One two three", stall_after=1))
    sent = await shop.ada.request("POST", "/threads", json={"workspace": "shop", "text": "Count"})
    thread = sent.json()["thread"]
    assert (sent.status_code, sent.json()["status"]) == (202, "running")
    assert (await shop.ada.get(f"/threads/{thread}"))["status"] == "running"
    assert (
        await shop.ada.request("POST", f"/threads/{thread}/messages", json={"text": "Hi"})
    ).status_code == 409

    await shop.ada.post(f"/threads/{thread}/stop")
    assert (await shop.ada.ended(sent.json()))["status"] == "cancelled"


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"json": {"text": "Hi"}}, "workspace"),
        ({"json": {"workspace": "shop", "txt": "Hi"}}, "txt"),
        ({"json": {"workspace": "shop", "text": " "}}, ""),
        ({"json": {"workspace": "shop", "text": "x" * 100_001}}, "100"),
        ({"data": {"workspace": "shop", "text": "Hi"}}, "application/json"),
        ({"data": {"workspace": "shop"}, "files": {"file": ("a.txt", b"Hi")}}, "file"),
    ],
)
async def test_a_bad_first_message_is_refused_with_its_cause_and_starts_nothing(shop, options, names):
    reply = await shop.ada.request("POST", "/threads", **options)

    assert (reply.status_code, names in reply.json()["error"]["message"]) == (400, True)
    assert (
        await shop.desk.db.read(lambda db: db.exec_driver_sql("select count(*) from threads").scalar()) == 0
    )


async def test_a_rating_is_stored_replaced_and_taken_back(shop):
    turn = await shop.visitor.ask("Hello", "shop")
    for value, number in (("up", 1), ("down", 0), (None, None)):
        await shop.visitor.post(f"/turns/chatcmpl-{turn['id']}/rating", value=value, comment="Because")

        assert (await shop.desk.db.read(turns.get, turn["id"])).rating == number
        assert (await shop.visitor.get(f"/threads/{turn['thread']}"))["messages"][-1]["rating"] == value
    for body in ({}, {"value": 1}, {"value": "up", "comment": "x" * 2001}):
        assert (
            await shop.visitor.request("POST", f"/turns/{turn['id']}/rating", json=body)
        ).status_code == 400


async def test_files_go_up_with_a_message_and_come_down_as_attachments(shop, model):
    files = [("files", ("menú 1.txt", b"Soup")), ("files", ("b.txt", b"Bread"))]
    sent = await shop.ada.request("POST", "/threads", data={"workspace": "shop", "text": "Read"}, files=files)
    thread = (await shop.ada.ended(sent.json()))["thread"]

    assert "menú 1.txt" in model.requests[0]
    listed = (await shop.ada.get(f"/threads/{thread}/files"))["data"]
    assert {each["name"]: each["bytes"] for each in listed} == {"menú 1.txt": 4, "b.txt": 5}
    got = await shop.ada.request("GET", f"/threads/{thread}/files/menú 1.txt")
    assert (got.content, got.headers["content-disposition"][:10]) == (b"Soup", "attachment")


async def test_a_form_is_checked_and_sent_once_as_a_message(shop, model):
    model.script(calls("show_form", tool="refund"), "Fill this in.", "Thanks.")
    turn = await shop.visitor.ask("A refund", "shop", forms=True)
    assert turn["shown"][0]["form"]["tool"] == "refund"

    async def submit(key="", **values):
        body = {"tool": "refund", "values": values}
        return await shop.visitor.request(
            "POST", f"/turns/{turn['id']}/form", {"idempotency-key": key}, json=body
        )

    for values, field in (
        ({}, "amount"),
        ({"amount": 1.5}, "amount"),
        ({"amount": 5, "urgent": "very"}, "urgent"),
        ({"amount": 5, "tags": ["a", {}]}, "tags"),
        ({"amount": 5, "colour": "red"}, "colour"),
    ):
        refused = await submit(**values)
        assert (refused.status_code, f"{field}: " in refused.json()["error"]["message"]) == (400, True)
    sent = (await submit("k", amount=40, tags=["a", "b"])).json()
    await shop.visitor.ended(sent)

    assert "Amount: 40\nTags: a, b" in model.requests[-1].question
    assert (await submit("k", amount=40, tags=["a", "b"])).json()["id"] == sent["id"]
    assert (await submit(amount=41)).status_code == 409


async def test_a_card_for_staff_is_listed_for_them_until_it_is_withdrawn(shop, model):
    model.script(calls("refund", amount=500))
    turn = await shop.visitor.ask("Refund me", "shop")
    [card] = (await shop.olga.get("/inbox", workspace="shop"))["approvals"]

    assert (card["input"], card["asked_by"]["name"]) == ({"amount": 500}, "Vera")
    assert (await shop.olga.get("/approvals", workspace="shop"))["data"] == [card]
    assert (await shop.ada.get("/approvals", workspace="shop"))["data"] == []
    assert (await shop.visitor.get(f"/threads/{turn['thread']}"))["status"] == "waiting"
    await shop.visitor.post(f"/approvals/{card['id']}/withdraw")
    assert (await shop.olga.get("/inbox", workspace="shop"))["approvals"] == []


async def test_a_visitor_corrects_exports_and_erases_what_is_kept(shop, model):
    model.script(calls("remember", note="Likes tea"), "Noted.")
    await shop.visitor.ask("I like tea", "shop")
    [note] = (await shop.visitor.get("/notes", workspace="shop"))["data"]
    await shop.visitor.request("PATCH", f"/notes/{note['id']}?workspace=shop", json={"text": "Likes mate"})

    exported = await shop.visitor.request("GET", "/privacy/export?workspace=shop")
    with zipfile.ZipFile(io.BytesIO(exported.content)) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"Likes mate" in everything and b"I like tea" in everything
    await shop.visitor.post("/privacy/erase?workspace=shop")
    assert [(await shop.visitor.get(path, workspace="shop"))["data"] for path in ("/notes", "/threads")] == [
        [],
        [],
    ]


async def test_a_receipt_shows_what_its_reader_may_see(shop, model):
    model.script(*CONSULTS, "It is coming.")
    thread = (await shop.visitor.ask("Where is my order?", "shop"))["thread"]
    theirs, reviewers = [
        (await each.request("GET", f"/threads/{thread}/receipt")).text for each in (shop.visitor, shop.bea)
    ]

    assert "It is coming." in theirs
    assert ("PLAIN-SENTENCE" in theirs, "PLAIN-SENTENCE" in reviewers) == (False, True)


@pytest.mark.parametrize("settings", [{"starters": ["Where is my order?"]}])
async def test_a_workspace_gives_its_starters_and_says_who_is_calling(shop):
    found = await shop.visitor.get("/workspaces/shop")

    assert (found["starters"], found["takes_uploads"]) == (["Where is my order?"], True)
    assert (found["you"]["name"], found["you"]["role"]) == ("Vera", "user")
