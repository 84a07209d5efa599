"""`website` in workspace.yaml, as people type it."""

import pytest

from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.secrets import find_secrets


def load(folder, website, env=""):
    (folder / "front.yaml").write_text("name: Front\ndescription: The desk.\n")
    (folder / "workspace.yaml").write_text(f"entry: front\nwebsite:\n  {website}\n", encoding="utf-8")
    (folder / ".env").write_text(env, encoding="utf-8")
    return load_workspace(folder)


def mistake(folder, website, env=""):
    with pytest.raises(WorkspaceError) as raised:
        load(folder, website, env)
    [found] = raised.value.mistakes
    assert (found.file, found.line) == ("workspace.yaml", 3)
    return str(found)


@pytest.mark.parametrize(
    ("written", "origins"),
    [
        ("https://shop.example/", ["https://shop.example"]),
        ("[HTTPS://Shop.Example:443/en/help?x=1#top]", ["https://shop.example"]),
        (
            "http://shop.example:80, https://shop.example:80",
            ["http://shop.example", "https://shop.example:80"],
        ),
        (
            '[" http://localhost:3000 ", http://127.0.0.1:8080]',
            ["http://localhost:3000", "http://127.0.0.1:8080"],
        ),
        ("https://Bücher.example", ["https://xn--bcher-kva.example"]),
        ("https://straße.example", ["https://xn--strae-oqa.example"]),
        ("https://商店。example", ["https://xn--czrs0t.example"]),
        ("https://shop.example/*", ["https://shop.example"]),
        ("${SITE_URL:-https://shop.example}", ["https://shop.example"]),
    ],
)
def test_an_origin_is_read_as_a_browser_sends_it(tmp_path, written, origins):
    assert load(tmp_path, f"origins: {written}").settings.website.origins == origins


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('["*"]', "wildcard"),
        ("https://*.shop.example", "wildcard"),
        ("shop.example", "https://"),
        ("localhost:3000", "https://"),
        ("file:///index.html", "https://"),
        ('"null"', "https://"),
        ("https://", "not a web address"),
        ("https://shop.example:99999", "port"),
        ("https://a.example https://b.example", "one address"),
        ("https://a.example/ https://b.example/", "one address"),
        ("https://ada@shop.example", "username"),
        ("https://shop.example'x", "letters, digits"),
        ("http://[::1]:3000", "IPv6"),
    ],
)
def test_what_is_no_origin_is_a_mistake_with_its_cause(tmp_path, written, cause):
    assert cause in mistake(tmp_path, f"origins: {written}")


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ("", "is not set"),
        ("SITE_SECRET=", "is not set"),
        ("SITE_SECRET=" + "hunter2" * 4, "too short: 28 bytes"),
        ("SITE_SECRET=ssh-ed25519 " + "hunter2" * 9, "key pair"),
    ],
)
def test_a_secret_that_will_not_do_is_a_mistake_with_its_fix(tmp_path, env, cause):
    said = mistake(tmp_path, "secret_env: SITE_SECRET", env)
    assert cause in said and "token_hex(32)" in said and "hunter2" not in said


@pytest.mark.parametrize("written", ["ab12" * 16, "c2VjcmV0/c2VjcmV0+c2VjcmV0c2VjcmV0==", "${SITE_SECRET}"])
def test_a_secret_in_place_of_its_name_is_not_repeated(tmp_path, written):
    said = mistake(tmp_path, f"secret_env: {written}", "SITE_SECRET=" + "ab12" * 16)
    assert "name of a variable" in said and "ab12" not in said and "c2Vj" not in said


def test_every_listed_secret_is_masked_whatever_its_name(tmp_path):
    old, new = "a long phrase of quite ordinary words", "another phrase of quite ordinary words"
    workspace = load(tmp_path, "secret_env: SHOP_NAME, SHOP_ID", f"SHOP_NAME={old}\nSHOP_ID={new}")
    assert {old, new} <= find_secrets(workspace)
