"""A text split into tokens and priced: exactly with a model's own tokenizer, and roughly without it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from chat_app.models import prices
from chat_app.models.money import Usage, charge_for
from chat_app.workspace.workspace import Workspace

# Tokenizers keep a short word whole with the space before it, cut long words and numbers up,
# and spend about a token on each Chinese, Japanese or Korean character.
_CJK = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"[^\W\d_{_CJK}]"
_ROUGH_TOKEN = re.compile(
    rf" ?{_LETTER}{{1,9}}(?!{_LETTER})| ?{_LETTER}{{6}}|\d{{1,3}}| ?[!-/:-@\[-`{{-~]{{1,2}}|\s{{1,16}}|.",
    re.DOTALL,
)


@dataclass(frozen=True)
class Split:
    pieces: list[tuple[str, int]]
    """Each piece of the text, and its tokens: more than one where a character is cut into bytes."""
    exact_for: str | None = None

    @property
    def count(self) -> int:
        return sum(tokens for _, tokens in self.pieces)


@dataclass(frozen=True)
class Priced:
    model: str
    split: Split
    input_usd: Decimal | None
    output_usd: Decimal | None


class Tokenizers:
    """The tokenizer.json files saved by `frontdesk tokenizer`. Reading them needs no network."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "tokenizers"

    def file(self, model: str) -> Path:
        return self.folder / f"{quote(model, safe='')}.json"

    def models(self) -> list[str]:
        files = sorted(self.folder.glob("*.json")) if find_spec("tokenizers") else []
        return [unquote(file.stem) for file in files]

    def split(self, text: str, model: str) -> Split | None:
        if model not in self.models():
            return None
        file = self.file(model)
        tokenizer = _load_tokenizer(file, file.stat().st_mtime_ns)
        ids = tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids
        stream, pieces, pending = tokenizer.decode_stream(), [], 0
        for token in ids:
            pending += 1
            if piece := stream.step(token):
                pieces.append((piece, pending))
                pending = 0
        if pending:
            pieces.append(("\N{REPLACEMENT CHARACTER}", pending))
        return Split(pieces, model)


def rough_split(text: str) -> Split:
    return Split([(piece, 1) for piece in _ROUGH_TOKEN.findall(text)])


def available_models(workspace: Workspace, tokenizers: Tokenizers) -> list[str]:
    own = [workspace.settings.model, *(agent.model for agent in workspace.agents.values() if agent.model)]
    names = [*tokenizers.models(), *own, *workspace.settings.prices, *prices.COMPARED_MODELS]
    return [name for name in dict.fromkeys(names) if name != "offline"]


def price_text(
    text: str, models: Sequence[str], workspace: Workspace, tokenizers: Tokenizers
) -> tuple[list[Split], list[Priced]]:
    """The different splits that these models make, and each model's price for the text."""
    rough, rows = rough_split(text), []
    for model in models:
        split = tokenizers.split(text, model) or rough
        rates = prices.rates_for(model, workspace, split.count)
        read, written = Usage(input_tokens=split.count), Usage(output_tokens=split.count)
        rows.append(Priced(model, split, charge_for(read, rates).usd, charge_for(written, rates).usd))
    splits = {row.split.exact_for: row.split for row in rows}
    return list(splits.values()) or [rough], rows


@lru_cache(maxsize=4)
def _load_tokenizer(file: Path, _changed_at: int) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(file)).compile()
