"""What a large OpenAPI description costs at each start, beside a small one: time, and memory that stays.

Run: uv run python -m benchmarks.api_descriptions

With files as arguments, it counts how many of their operations can be tools.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from chat_app.workspace.apis import Api
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.tools import ApiTools

SMALL, LARGE = 5, 1500
ROUNDS = 5
MOST_RATIO = 1.25

START = """
import pathlib, sys, time, psutil
from chat_app.workspace.loader import load_workspace
workspace = load_workspace(pathlib.Path(sys.argv[1]))
print(time.process_time(), psutil.Process().memory_info().rss)
"""


def description(operations: int) -> dict[str, Any]:
    def operation(number: int) -> dict[str, Any]:
        fields = {
            f"field_{n}": {"type": "string", "description": f"Detail {n} of thing {number}. " * 4}
            for n in range(24)
        }
        content = {"application/json": {"schema": {"type": "object", "properties": fields}}}
        return {"post": {"operationId": f"make{number}", "requestBody": {"content": content}}}

    return {"openapi": "3.0.3", "paths": {f"/things{n}": operation(n) for n in range(operations)}}


def write_workspace(folder: Path, operations: int, suffix: str) -> Path:
    folder.mkdir()
    document = description(operations)
    text = json.dumps(document) if suffix == "json" else yaml.dump(document, Dumper=yaml.CSafeDumper)
    (folder / f"shop.{suffix}").write_text(text)
    settings = {"entry": "desk", "apis": {"shop": {"spec": f"shop.{suffix}", "base_url": "http://127.0.0.1"}}}
    (folder / "workspace.yaml").write_text(json.dumps(settings))
    agent = {"name": "Desk", "description": "Things.", "tools": [f"shop.make{n}" for n in range(SMALL)]}
    (folder / "desk.yaml").write_text(json.dumps(agent))
    return folder


def start(folder: Path) -> tuple[float, float]:
    """The CPU seconds and megabytes of a new process that has loaded the workspace."""
    env = os.environ | {"FRONTDESK_CACHE": str(folder.parent / "cache")}
    seconds, size = subprocess.check_output([sys.executable, "-c", START, folder], env=env).split()
    return float(seconds), int(size) / 1e6


def compare_starts() -> bool:
    within = True
    for suffix in ("json", "yaml"):
        with TemporaryDirectory() as scratch:
            small, large = (write_workspace(Path(scratch, f"w{n}"), n, suffix) for n in (SMALL, LARGE))
            start(small)
            first, _ = start(large)
            rounds = [(start(small), start(large)) for _ in range(ROUNDS)]
            (seconds, memory), (more_seconds, more_memory) = map(min, zip(*rounds, strict=True))
            megabytes = (large / f"shop.{suffix}").stat().st_size / 1e6
        print(
            f"{megabytes:.1f} MB of {suffix.upper()}: the first start takes {first:.1f} s. Later ones take "
            f"{more_seconds / seconds:.2f} times the small one's {seconds:.2f} s, "
            f"and {more_memory / memory:.2f} times its {memory:.0f} MB."
        )
        within &= max(more_seconds / seconds, more_memory / memory) <= MOST_RATIO
    return within


def count_usable(file: Path) -> None:
    api = ApiTools("api", Api(spec=file.name, base_url="http://127.0.0.1"), Description(file))
    tools = [tool for each in api.description.summaries() if (tool := api.tool(each.name))]
    problems = Counter(tool.flaws[0].problem for tool in tools if tool.flaws)
    print(f"{file.name}: {len(tools) - problems.total()} of {len(tools)} operations can be tools.")
    for problem, count in problems.most_common():
        print(f"  {count}: {problem}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        count_usable(Path(name))
    sys.exit(not (sys.argv[1:] or compare_starts()))
