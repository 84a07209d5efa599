"""The code in docs/visitors.md signs tokens that the server accepts."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.visitors import SECRET, sign

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "visitors.md").read_text(encoding="utf-8")
NAME = "Zoë 李 ~~~???"  # In base64 it has the characters that base64url replaces.
RUNNERS = {
    "python": (sys.executable, "sign.py", f"print(chat_token(17, '{NAME}'))"),
    "js": ("node", "sign.mjs", f"console.log(chatToken(17, '{NAME}'));"),
    "php": ("php", "sign.php", f"echo chat_token(17, '{NAME}');"),
}


@pytest.mark.parametrize("language", RUNNERS)
async def test_the_example_signs_in_the_customer(shop, tmp_path, language):
    program, file, call = RUNNERS[language]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    [code] = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / file).write_text(code + call, encoding="utf-8")
    env = os.environ | {"SITE_SECRET": SECRET}
    token = subprocess.check_output([program, file], cwd=tmp_path, env=env, text=True).strip()

    turn = await shop.turn(token)

    assert (await shop.person(token)).name == NAME
    assert await shop.threads(sign("shop", "17")) == [turn["thread"]]


def test_the_page_lists_every_reason_for_refusing_a_token():
    source = (ROOT / "chat_app/desk/visitors/signed_tokens.py").read_text(encoding="utf-8")
    codes = set(re.findall(r'_bad\("(\w+)"', source))

    assert codes and [code for code in codes if f"`{code}`" not in PAGE] == []
