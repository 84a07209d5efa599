import asyncio
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from chat_app.desk.api import open_team
from chat_app.web.api.description import describe
from chat_app.web.app import create_app
from tests.support.serving import serving

DOCS = Path(__file__).parents[2] / "docs"
CLI_PAGE, HTTP_PAGE = ((DOCS / name).read_text(encoding="utf-8") for name in ("integrating.md", "api.md"))
PYTHON, HTTP = re.findall(r"```python\n(.*?)```", CLI_PAGE + HTTP_PAGE, re.DOTALL)


def test_the_documented_python_example_runs(capsys):
    exec(PYTHON, {})
    first, second = capsys.readouterr().out.rsplit("\n[{", 1)
    assert "['billing', 'house_rules']" in first
    assert "breakfast" in second.lower()


async def test_the_documented_http_example_runs(capsys):
    async with open_team("hotel") as team, serving(team.desk) as address:
        await asyncio.to_thread(exec, HTTP.replace("http://127.0.0.1:8000", address), {})
    assert "'consultations': 1" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("curl"), reason="It needs curl.")
async def test_the_documented_hand_off_runs():
    [script] = re.findall(r"```sh\n(.*?)```", HTTP_PAGE, re.DOTALL)
    # The reader watches for a few seconds. This stops at the hand-off, however long that takes.
    script = script.replace("--max-time 5", "--max-time 1 | grep 'event: hand_off'; do :; done").replace(
        "curl -sN", "until curl -sN"
    )
    async with open_team("hotel") as team, serving(team.desk) as address:
        command = ["sh", "-c", "export no_proxy='*'\n" + script.replace("http://127.0.0.1:8000", address)]
        ran = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True, timeout=120)

    assert '"error": {' not in ran.stdout
    assert '"state": "waiting"' in ran.stdout
    assert ran.stdout.count('"role": "operator", "name": "Noor Haddad"') == 2
    assert ran.stdout.endswith('{"ok":true}\n')


async def test_the_page_names_every_route(desk):
    page = re.sub(r"{\w+}", "{}", HTTP_PAGE)
    paths = {re.sub(r"{\w+}", "{}", path) for path in describe(create_app(desk))["paths"]}

    assert paths == set(re.findall(r"/v1/[\w{}/.-]*[\w}]", page))
