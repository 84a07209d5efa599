import asyncio
import re
from pathlib import Path

from chat_app.desk.api import open_team
from tests.support.serving import serving

PAGE = (Path(__file__).parents[2] / "docs" / "integrating.md").read_text(encoding="utf-8")
PYTHON, HTTP = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_documented_python_example_runs(capsys):
    exec(PYTHON, {})
    first, second = capsys.readouterr().out.rsplit("\n[{", 1)
    assert "['billing', 'house_rules']" in first
    assert "breakfast" in second.lower()


async def test_the_documented_http_example_runs(capsys):
    async with open_team("hotel") as team, serving(team.desk) as address:
        await asyncio.to_thread(exec, HTTP.replace("http://127.0.0.1:8000", address), {})
    assert "'consultations': 1" in capsys.readouterr().out
