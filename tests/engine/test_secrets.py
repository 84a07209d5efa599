"""A secret is masked however a tool came by it and however it is cut, and honest text is left alone."""

import base64
import json
import random
import subprocess
import sys
from urllib.parse import quote

import pytest

from chat_app.engine import tool_call
from chat_app.engine.redaction import Redactor
from chat_app.engine.secrets import Secrets, SecretStream
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.loader import load_workspace
from tests.support.workspaces import converse, steps_of, write_workspace

TOKEN = "tok_9fK2mQ7x/Lp4Zr8Tb+W3yc"
KEPT = '''
client = {}

@tool
def status(ctx: Context, name: str = "") -> str:
    """Says how the shop is."""
    if not client:
        client["login"] = %s
    return "Signed in with " + client["login"]
'''


@pytest.fixture
def secrets(tmp_path):
    def build(tools="", **env):
        files = {".env": "".join(f"{name}='{value}'\n" for name, value in env.items())}
        return Secrets(load_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}, tools, files)), [])

    return build


@pytest.mark.parametrize(
    ("reading", "name", "value"),
    [
        ('ctx.secret("SHOP_LOGIN")', "SHOP_LOGIN", "open sesame"),
        ("ctx.secret(name)", "SHOP_LOGIN", "open sesame"),
        ('__import__("os").environ["SHOP_PASSWORD"]', "SHOP_PASSWORD", "sesame"),
        ('__import__("os").environ["SHOP"]', "SHOP", TOKEN),
        ('__import__("os").getenv("SHOP_KEY")', "SHOP_KEY", "swordfish"),
    ],
)
async def test_a_kept_client_shows_its_secret_in_no_conversation(
    desk, tmp_path, monkeypatch, reading, name, value
):
    monkeypatch.setenv(name, value)
    folder = write_workspace(tmp_path / "shop", {"clerk": {"tools": ["status"]}}, KEPT % reading)
    for _ in range(2):
        with FakeModel(clerk=[calls("status", name=name), says("Fine.")]) as model:
            turn = await (await converse(desk, folder, model)).ask("Well?")
        assert steps_of(turn, "tool")[0].output == "Signed in with [secret]"
        assert value not in model.seen_by("clerk") + json.dumps(turn.to_json())


@pytest.mark.parametrize(
    "reading",
    ['ctx.secret("EU_LOGIN")', 'ctx.secret(f"{name}_LOGIN")', 'ctx.secret({"eu": "EU_LOGIN"}[name])'],
)
def test_a_process_that_never_read_a_secret_masks_it(tmp_path, reading):
    files = {".env": "EU_LOGIN=sesame\nCITY=Lisbon\n"}
    folder = write_workspace(tmp_path / "shop", {"clerk": {}}, KEPT % reading, files)
    program = (
        "import sys, pathlib; from chat_app.engine.secrets import Secrets;"
        "from chat_app.workspace.loader import load_workspace;"
        "print(Secrets(load_workspace(pathlib.Path(sys.argv[1])), []).mask('sesame in Lisbon'))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, folder], text=True) == "[secret] in Lisbon\n"
    )


def test_ordinary_settings_are_not_secrets(secrets):
    settings = {
        "CITY": "Buenos Aires",
        "MAX_TOKENS": "4096",
        "AUTH_ENABLED": "true",
        "USE_TOKEN": "yes",
        "SORT_KEY": "created_at",
        "DAY_PASS": "25.50",
        "PASSWORD_MIN_LENGTH": "12",
        "TOKEN_URL": "https://shop.example/oauth/token",
        "MODEL": "claude-sonnet-4-5-20250929",
        "SUPPORT": "help@shop.example",
        "LOCAL_API_KEY": "none",
        "DOCS": "/srv/shop/docs",
    }
    text = " and ".join(settings.values())
    assert secrets(**settings).mask(text) == text


def test_only_the_secret_part_of_an_address_is_masked(secrets):
    masked = secrets(
        DB="postgresql://shop:hunter2@db/shop", HOOK="https://chat.example/in/x7Kq2Zp9Lm4Rt8Vb3"
    ).mask
    assert masked("postgresql://shop:hunter2@db/shop") == "postgresql://shop:[secret]@db/shop"
    assert masked("https://chat.example/in/x7Kq2Zp9Lm4Rt8Vb3") == "https://chat.example/in/[secret]"


def test_a_value_that_the_environment_overrides_is_masked_too(secrets, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-outside")
    assert secrets(SHOP_TOKEN="from-the-file").mask("from-outside, from-the-file") == "[secret], [secret]"


def test_a_short_secret_is_masked_only_where_it_stands_as_itself(secrets):
    mask = secrets(DOOR_PIN="12", DOOR_PASSWORD="cat").mask
    honest = "120, 312, 3.12, 12.50, 12,000, 7,12 €, 12:30, 2026-12-01, A12, a catalogue, a bobcat"
    assert mask(honest) == honest
    for text in (
        "12",
        "It is 12.",
        "pin=12&a",
        '"12"',
        "密码是12。",
        "7,12,9",
        "Bearer%2012",
        r"a\n12",
        "cat!",
    ):
        assert mask(text) == text.replace("12", "[secret]").replace("cat", "[secret]")


def test_a_secret_that_a_tool_cut_anywhere_leaves_at_most_three_characters(secrets):
    mask = secrets(SHOP_TOKEN=TOKEN).mask
    for cut in range(4, len(TOKEN) - 3):
        assert mask(f"Sent {TOKEN[:cut]}… to them") == "Sent [secret]… to them"
        assert mask(f"Sent {TOKEN[:cut]}") == "Sent [secret]"
        assert mask(f"{TOKEN[cut:]} was sent") == "[secret] was sent"
    assert mask(f"a {TOKEN[5:13]} b") == "a [secret] b"


def test_words_that_a_secret_happens_to_hold_are_left_alone(secrets):
    mask = secrets(SHOP_TOKEN="reservation-production-8f3k2j9x", DB_PASSWORD="password123").mask
    honest = "Your reservation is in production. Reservations need a password"
    assert mask(honest) == honest
    assert mask("It is reservation-produc") == "It is [secret]"


def test_a_secret_is_known_in_its_usual_encodings(secrets):
    mask = secrets(SHOP_TOKEN=TOKEN).mask
    assert mask(f"?k={quote(TOKEN, '')}") == "?k=[secret]"
    for user in ("a:", "ab:", "abc:"):
        assert len(mask(base64.b64encode((user + TOKEN).encode()).decode()).replace("[secret]", "")) <= 10


def test_no_way_of_splitting_a_stream_shows_a_secret_or_masks_an_honest_number(secrets):
    known, draw = secrets(SHOP_TOKEN=TOKEN, DOOR_PIN="12"), random.Random(13)
    text = (
        f"Use {TOKEN}, or {TOKEN[:10]}… with 12. It is 12.50, 312 or 12,000 at 12:30 in total. Bye! 7,12,9 "
    )
    for _ in range(200):
        stream, shown, at = SecretStream(known), "", 0
        while at < len(text):
            size = draw.choice([1, 1, 2, 3, 9])
            shown += stream.feed(text[at : at + size])
            at += size
        assert (
            shown
            == "Use [secret], or [secret]… with [secret]. It is 12.50, 312 or 12,000 at 12:30 in total. Bye!"
            " 7,[secret],9 "
        )


async def test_the_limit_on_a_result_does_not_cut_a_secret_free(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    monkeypatch.setattr(tool_call, "RESULT_LIMIT", len('"Signed in with tok'))
    tools = KEPT % 'ctx.secret("SHOP_TOKEN")'
    with FakeModel(clerk=[calls("status"), says("Fine.")]) as model:
        folder = write_workspace(tmp_path / "shop", {"clerk": {"tools": ["status"]}}, tools)
        turn = await (await converse(desk, folder, model)).ask("Well?")
    assert steps_of(turn, "tool")[0].output.startswith('"Signed in with [se…')


def test_fields_whose_keys_are_masked_alike_are_all_kept(secrets):
    redactor = Redactor(secrets(OLD_TOKEN="first-one", NEW_TOKEN="second-one"))
    assert redactor({"first-one": "expired", "second-one": "live"}) == {
        "[secret]": "expired",
        "[secret] 2": "live",
    }


@pytest.mark.parametrize(
    ("env", "text"),
    [
        ({"AMQP_URL": "amqp://guest:guest@localhost"}, "Each guest gets a towel."),
        ({"CATALOG_URL": "https://shop.example/api?sort_key=price"}, "The price is $5."),
        ({"DAY_PASS_PRICE": "$25.00", "MAX_TOKEN": "4096"}, "It is $25.00 for 4096 words."),
        ({"WIFI_PASSWORD": "Welcome2024"}, "Welcome... let me check"),
    ],
)
def test_ordinary_words_that_a_setting_shares_are_left_alone(secrets, env, text):
    assert secrets(**env).mask(text) == text
