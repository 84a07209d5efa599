"""A reply is bounded, and says so."""

import gzip
import json

import pytest

from chat_app.abilities.openapi.replies import MAX_RESULT_CHARACTERS
from tests.apis.parts import INTEGER, fields, parameter, takes


def rows(count):
    return [{"id": number, "note": "n" * 100} for number in range(count)]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((204, b""), "The service accepted the request, and sent nothing back."),
        ((200, [1, 2]), [1, 2]),
        ((200, b"12.50", {"Content-Type": "text/plain"}), "12.50"),
        ((200, b'{"a": 1}', {"Content-Type": "text/html"}), {"a": 1}),
        ((200, b"not JSON"), "not JSON"),
        ((200, "Café".encode("latin-1"), {"Content-Type": "text/plain; charset=latin-1"}), "Café"),
        ((200, gzip.compress(b'{"a": 1}'), {"Content-Encoding": "gzip"}), {"a": 1}),
        ((200, b'{"a": "\\ud83d", "b": 1}'), {"a": "?", "b": 1}),
        (
            (200, {"next": "Wait for the courier.", "lines": [1]}),
            {"next": "Wait for the courier.", "lines": [1]},
        ),
        (
            (200, b"%PDF-1.7", {"Content-Type": "application/pdf"}),
            {
                "status": 200,
                "incomplete": "The reply is a file (application/pdf), and only text is passed on.",
            },
        ),
    ],
)
async def test_a_reply_becomes_json_or_text(api, service, reply, expected):
    service.replies = [reply]

    assert (await api.write().call()).output == expected


async def test_a_long_list_keeps_whole_items_and_the_fields_beside_it(api, service):
    service.replies = [(200, {"data": rows(3000), "total": 3000})]

    result = (await api.write().call()).output

    assert result["data"] == rows(shown := len(result["data"]))
    assert (result["total"], f"only {shown} of 3000 items" in result["incomplete"]) == (3000, True)
    assert MAX_RESULT_CHARACTERS * 0.9 < len(json.dumps(result)) < MAX_RESULT_CHARACTERS + 200


@pytest.mark.parametrize(
    "value",
    ["word " * 50_000, {"a": {"b": ["long " * 50_000]}}, {f"k{n}": n for n in range(20_000)}],
    ids=range(3),
)
async def test_any_long_reply_is_cut_and_says_so(api, service, value):
    service.replies = [(200, value)]

    result = (await api.write().call()).output

    assert "was cut" in result["incomplete"]
    assert MAX_RESULT_CHARACTERS / 2 < len(json.dumps(result)) < MAX_RESULT_CHARACTERS + 200


async def test_a_compressed_reply_is_read_only_up_to_the_limit(api, service):
    packed = gzip.compress(json.dumps(rows(100_000)).encode(), 1)
    service.replies = [(200, packed, {"Content-Encoding": "gzip"})]

    result = (await api.write(options={"fields": ["id"]}).call()).output

    assert result["incomplete"] == "The reply was too long and was cut, so this is only part of it."
    assert result["items"][:2] == [{"id": 0}, {"id": 1}]


async def test_a_link_to_the_next_page_is_told_as_arguments_and_not_followed(api, service):
    service.replies = [(200, [1], {"Link": f'<{service.url}/things?page=2&sig=abc>; rel="next"'})]

    result = (await api.write(operation=takes(parameter("page", schema=INTEGER))).call()).output

    assert result == {"incomplete": "This is one page, and there are more (page=2).", "items": [1]}
    assert len(service.received) == 1


@pytest.mark.parametrize(
    ("paging", "told"),
    [
        ({"has_more": True}, "has_more=true"),
        ({"nextPageToken": "t2"}, "nextPageToken=t2"),
        ({"pages": {"next": {"starting_after": "c9"}}}, "c9"),
        ({"has_more": False, "next_cursor": "end"}, None),
        ({"next": None}, None),
        ({"total": 7, "page": 1, "size": 1}, "page=1, total=7"),
        ({"meta": {"offset": 0, "total_count": 7}}, "offset=0, total_count=7"),
        ({"total": 1, "page": 1}, None),
        ({"total": 3400, "limit": 5000}, None),
    ],
)
async def test_a_paged_reply_says_so_even_where_its_cursor_is_not_kept(api, service, paging, told):
    service.replies = [(200, {"data": rows(1)} | paging)]

    result = (await api.write(options={"fields": ["data.id"]}).call()).output

    assert result["data"] == [{"id": 0}]
    assert told in result["incomplete"] if told else "incomplete" not in result


async def test_only_the_chosen_fields_reach_the_model_and_the_step(api, service):
    service.replies = [
        (200, {"id": 1, "cost": 555, "to": {"city": "Oslo"}, "lines": [{"sku": "a", "cost": 555}]})
    ]

    step = await api.write(options={"fields": ["id", "to", "lines.sku"]}).call()

    assert step.output == {"id": 1, "to": {"city": "Oslo"}, "lines": [{"sku": "a"}]}
    assert "555" not in api.model.seen_by("support")


def test_check_warns_of_a_field_that_the_reply_lacks(api):
    replies = {"responses": {"200": {"content": {"application/json": {"schema": fields(status=INTEGER)}}}}}

    assert 'Did you mean "status"?' in api.write(operation=replies, options={"fields": ["stats"]}).warnings
    assert api.write(operation=replies, options={"fields": ["status"], "says": "{status}"}).warnings == ""
