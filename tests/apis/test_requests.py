"""What the service receives for a model's arguments."""

import pytest

from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.tools.forms import Form
from tests.apis.parts import FORM, INTEGER, TEXT, body, fields, list_of, parameter, takes

COLOURS, POINT = ["red", "blue"], {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("style", "value", "expected"),
    [
        ({}, "a&b=c #é", "v=a%26b%3Dc%20%23%C3%A9"),
        ({}, True, "v=true"),
        ({}, 0.00001, "v=0.00001"),
        ({}, 500.0, "v=500"),
        ({}, COLOURS, "v=red&v=blue"),
        ({}, POINT, "x=1&y=2"),
        ({"explode": False}, COLOURS, "v=red,blue"),
        ({"explode": False}, POINT, "v=x,1,y,2"),
        ({"style": "spaceDelimited"}, COLOURS, "v=red%20blue"),
        ({"style": "pipeDelimited"}, COLOURS, "v=red%7Cblue"),
        ({"style": "deepObject"}, POINT, "v%5Bx%5D=1&v%5By%5D=2"),
        ({"content": {"application/json": {}}}, "a", "v=%22a%22"),
    ],
)
async def test_a_query_parameter_is_written_in_its_style(api, style, value, expected):
    api.write(operation=takes(parameter("v", schema={"description": "Anything."}, **style)))

    assert (await api.sent(v=value)).target == f"/things?{expected}"


@pytest.mark.parametrize(
    ("style", "value", "expected"),
    [
        ({}, "a b?c#d", "a%20b%3Fc%23d"),
        ({}, "50%", "50%25"),
        ({}, "v1.2", "v1.2"),
        ({}, COLOURS, "red,blue"),
        ({"explode": True}, POINT, "x=1,y=2"),
        ({"style": "label", "explode": True}, COLOURS, ".red.blue"),
        ({"style": "matrix", "explode": True}, COLOURS, ";v=red;v=blue"),
        ({"style": "matrix", "explode": True}, POINT, ";x=1;y=2"),
    ],
)
async def test_a_path_parameter_is_written_in_its_style(api, service, style, value, expected):
    operation = takes(parameter("v", "path", {"description": "Anything."}, **style))
    api.write("GET /things/{v}/parts", operation, base_url=f"{service.url}/v2/")

    assert (await api.sent(v=value)).target == f"/v2/things/{expected}/parts"


@pytest.mark.parametrize(
    "value",
    ["", " ", ".", "..", "../admin", "a/b", "a\\b", "%2e%2e", "%252E%252e", "a%2Fb", "..;", "．．", "a\n"],
)
async def test_a_path_argument_cannot_leave_its_segment(api, service, value):
    step = await api.write("DELETE /things/{id}").call(id=value)

    assert (step.error.code, api.asked_first, service.received) == ("invalid_id", False, [])


async def test_a_header_argument_is_one_line(api, service):
    api.write(operation=takes(parameter("X-Note", "header")))

    assert (await api.sent(**{"X-Note": "urgent"})).headers["x-note"] == "urgent"
    assert (await api.call(**{"X-Note": "a\r\nX-Admin: 1"})).error.code == "invalid_X-Note"
    assert len(service.received) == 1


async def test_a_parameter_and_a_field_of_one_name_are_two_arguments(api):
    api.write("PUT /things/{name}", body(fields(name=TEXT, size=INTEGER)))

    request = await api.sent(name="old", body_name="new", size=2)

    assert (request.target, request.json) == ("/things/old", {"name": "new", "size": 2})


async def test_a_name_that_providers_refuse_is_changed_only_for_the_model(api):
    api.write(
        operation=takes(parameter("filter[state]"), parameter("$top", schema=INTEGER), parameter("top"))
    )

    request = await api.sent(filter_state="open", query_top=5, top="shelf")

    assert request.query == [("filter[state]", "open"), ("$top", "5"), ("top", "shelf")]


async def test_a_form_nests_with_brackets(api):
    schema = fields(
        note=TEXT, tags=list_of(TEXT), lines=list_of(fields(price=TEXT, tax=fields(rate=INTEGER)))
    )
    api.write(
        "POST /things", body(schema, FORM, encoding={"lines": {"style": "deepObject", "explode": True}})
    )

    request = await api.sent(note="a&b", tags=["x", "y"], lines=[{"price": "p1", "tax": {"rate": 7}}])

    assert request.headers["content-type"] == FORM
    assert request.form == [
        *[("note", "a&b"), ("tags", "x"), ("tags", "y")],
        *[("lines[0][price]", "p1"), ("lines[0][tax][rate]", "7")],
    ]


async def test_a_multipart_form_is_sent_without_its_optional_file(api):
    api.write(
        "POST /things", body(fields(note=TEXT, photo=TEXT | {"format": "binary"}), "multipart/form-data")
    )

    request = await api.sent(note="Dented")

    boundary = request.headers["content-type"].partition("boundary=")[2]
    assert request.body.decode().split("\r\n") == [
        *[f"--{boundary}", 'Content-Disposition: form-data; name="note"', "", "Dented", f"--{boundary}--", ""]
    ]
    assert list(api.tool.parameters["properties"]) == ["note"]


@pytest.mark.parametrize(
    ("schema", "media_type", "value", "expected"),
    [
        (list_of(INTEGER), "application/json", [1, 2], b"[1,2]"),
        (TEXT, "application/json", "é", '"é"'.encode()),
        ({"type": "object"}, "application/merge-patch+json", {"a": None}, b'{"a":null}'),
        (TEXT, "text/plain", "Hello", b"Hello"),
    ],
)
async def test_a_body_without_fields_is_the_argument_body(api, schema, media_type, value, expected):
    request = await api.write("POST /things", body(schema, media_type)).sent(body=value)

    assert (request.body, request.headers.get_content_type()) == (expected, media_type)


async def test_null_is_sent_only_where_the_description_allows_it(api):
    api.write("PATCH /things", body(fields(due=TEXT | {"nullable": True}, note=TEXT)))

    assert (await api.sent(due=None, note=None)).json == {"due": None}


async def test_an_author_can_offer_only_some_optional_arguments(api):
    api.write(
        "POST /things",
        body(fields(["item"], item=TEXT, note=TEXT, price=INTEGER)),
        options={"arguments": ["note"]},
    )

    assert list(api.tool.parameters["properties"]) == ["item", "note"]
    assert (await api.call(item="pan", price=0)).error.code == "invalid_fields"


async def test_aliases_and_a_preview_work_as_for_any_tool(api):
    options = {"aliases": {"size": {"2": ["medium"]}}, "preview": "Order size {size}.", "title": "Order"}
    api.write("POST /things", body(fields(size=INTEGER)), options=options)

    step = await api.call(size="Medium")

    assert (step.title, step.approval.preview) == ("Order", "Order size 2.")
    assert api.service.received[0].json == {"size": 2}


@pytest.mark.parametrize(("method", "sent"), [("POST", {"id": "a", "count": 1}), ("PATCH", {"id": "a"})])
def test_a_form_adds_no_default_to_a_patch(api, method, sent):
    tool = api.write(f"{method} /things", body(fields(id=TEXT, count=INTEGER | {"default": 1}))).tool
    form = Form.of(tool, WorkspaceSettings(entry="support"))

    assert form.submit(form.entries({"id": "a"}), "en").values == sent


def test_a_form_does_not_add_one_shapes_default_to_another(api):
    shapes = [fields(card=TEXT, instalments=INTEGER | {"default": 1}), fields(iban=TEXT)]
    form = Form.of(
        api.write("POST /things", body({"oneOf": shapes})).tool, WorkspaceSettings(entry="support")
    )

    assert form.submit(form.entries({"iban": "a"}), "en").values == {"iban": "a"}


@pytest.mark.parametrize("media_type", ["application/json", "text/html"])
async def test_text_with_a_media_type_is_no_file(api, media_type):
    api.write("POST /things", body(fields(["page"], page=TEXT | {"contentMediaType": media_type})))

    assert (await api.sent(page="1")).json == {"page": "1"}


@pytest.mark.parametrize(
    "path",
    [
        "/tables/:id",
        "/tables/<int:id>",
        "/tables/{id}?day={day}",
        "/tables/{id}{?day}",
        "/tables/<id>?day={d}",
    ],
)
async def test_a_path_typed_in_a_routers_style_makes_the_same_request(api, path):
    api.write(f"GET {path}", takes(parameter("id", "path", INTEGER), parameter("day")))

    assert list(api.tool.parameters["properties"]) == ["id", "day"]
    assert (await api.sent(id=7, day="mon")).target == "/tables/7?day=mon"


async def test_a_custom_verb_and_a_fixed_query_stay_in_the_path(api):
    api.write("GET /tables/{id}:history?view=full", takes(parameter("day")))

    assert (await api.sent(id="7", day="mon")).target == "/tables/7:history?view=full&day=mon"


async def test_a_required_query_object_may_be_left_out_if_all_its_fields_may(api):
    api.write(operation=takes(parameter("pageable", schema=fields(page=INTEGER), required=True)))
    assert [(await api.sent(**given)).target for given in ({}, {"pageable": {"page": 2}})] == [
        "/things",
        "/things?page=2",
    ]

    api.write(operation=takes(parameter("pageable", schema=fields(["page"], page=INTEGER), required=True)))
    assert api.tool.parameters["required"] == ["pageable"]


@pytest.mark.parametrize("unused", [body({"type": "object"}), body(fields(a=TEXT), "application/xml")])
async def test_a_reads_optional_body_is_left_out_unless_it_has_fields_that_can_be_sent(api, unused):
    api.write(operation={"requestBody": unused["requestBody"] | {"required": False}})

    assert (api.tool.parameters["properties"], (await api.sent()).body) == ({}, b"")


@pytest.mark.parametrize(
    ("sample", "value", "expected"),
    [
        ({"default": 10}, 5, 5),
        ({"example": "Rex", "nullable": True}, "Fido", "Fido"),
        ({"example": "Rex"}, {"a": 1}, {"a": 1}),
        ({"example": '{"a": 2}'}, '{"a": 1}', {"a": 1}),
    ],
)
async def test_an_object_whose_sample_is_a_plain_value_takes_one(api, sample, value, expected):
    api.write("POST /things", body(fields(v={"type": "object"} | sample)))

    assert (await api.sent(v=value)).json == {"v": expected}


async def test_a_time_without_an_offset_is_sent_in_the_workspaces_zone(api):
    moment = TEXT | {"format": "date-time"}
    visit = fields(at=moment | {"nullable": True}, note=TEXT)
    api.write("POST /things", takes(parameter("since", schema=moment)) | body(fields(visits=list_of(visit))))
    times = ["2030-01-31T15:00:00", "2030-07-31 15:00", "2030-01-31T15:00:00Z", "0001-01-01T00:00:00"]

    request = await api.sent(since=times[0], visits=[{"at": each, "note": times[0]} for each in times])

    assert request.query == [("since", "2030-01-31T15:00:00+01:00")]
    assert request.json["visits"] == [
        {"at": at, "note": times[0]}
        for at in ("2030-01-31T15:00:00+01:00", "2030-07-31T15:00:00+02:00", *times[2:])
    ]
