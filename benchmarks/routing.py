"""How often the offline stand-in picks the right specialist, and declines what is nobody's.

    uv run python -m benchmarks.routing ROUTING.json [--embeddings off] [--rows odd]

The file holds `examples` (texts by specialist), `questions` (`text` and `agent`) and `out_of_scope`.
The thresholds were tuned on the even rows, but the odd rows' scores were seen meanwhile, so neither half
is held out: expect less on other data.
"""

import argparse
import asyncio
import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.models.protocol import Message, Request, ToolSchema
from chat_app.offline.model import OfflineModel
from chat_app.workspace.loader import load_workspace

ROWS = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}


@dataclass(frozen=True)
class Score:
    right: float
    """That specialist was asked, and no other. Declining counts as wrong."""
    declined_in_scope: float
    declined_out_of_scope: float
    milliseconds: float


def write_workspace(folder: Path, examples: dict[str, list[str]], embeddings: str | None) -> None:
    """Each specialist has its examples, and only its name for a description."""
    files: dict[str, Any] = {
        "workspace": {"entry": "front"} | ({"embeddings": embeddings} if embeddings else {}),
        "front": {"name": "Front desk", "description": "Routes questions.", "collaborators": list(examples)},
    }
    for name, texts in examples.items():
        files[name] = {"name": name, "description": name.replace("_", " "), "examples": texts}
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps(content), encoding="utf-8")


async def measure(data: dict[str, Any], scratch: Path, embeddings: str | None = None) -> Score:
    write_workspace(scratch / "routing", data["examples"], embeddings)
    workspace = load_workspace(scratch / "routing")
    library = Library(scratch / "cache")
    model = OfflineModel(workspace, workspace.agents["front"], embedder=library.embedder(workspace))
    tools = [ToolSchema(f"ask_{name}", name, {}) for name in data["examples"]]

    async def asked(text: str) -> list[str]:
        reply = await model.reply(Request("front", "", [Message("user", text)], tools), lambda _: None)
        return [call.name.removeprefix("ask_") for call in reply.calls]

    try:
        strays = [await asked(text) for text in data["out_of_scope"]]
        began = time.process_time()
        picks = [await asked(question["text"]) for question in data["questions"]]
        spent = time.process_time() - began
    finally:
        await library.aclose()
    right = sum(pick == [question["agent"]] for pick, question in zip(picks, data["questions"], strict=True))
    count = len(picks)
    return Score(right / count, picks.count([]) / count, strays.count([]) / len(strays), 1000 * spent / count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", default=DEFAULT_MODEL)
    parser.add_argument("--rows", choices=list(ROWS), default="all")
    arguments = parser.parse_args()
    data = json.loads(arguments.data.read_text(encoding="utf-8"))
    data |= {name: data[name][ROWS[arguments.rows]] for name in ("questions", "out_of_scope")}
    with tempfile.TemporaryDirectory() as scratch:
        score = asyncio.run(measure(data, Path(scratch), arguments.embeddings))
    print(f"Right specialist:       {score.right:.1%} of {len(data['questions'])}")
    print(f"In scope, but declined: {score.declined_in_scope:.1%}")
    print(f"Out of scope, declined: {score.declined_out_of_scope:.1%} of {len(data['out_of_scope'])}")
    print(f"CPU per question:       {score.milliseconds:.1f} ms")


if __name__ == "__main__":
    main()
