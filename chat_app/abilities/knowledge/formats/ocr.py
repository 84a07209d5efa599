"""Text recognition for pictures of pages, with RapidOCR, whose package holds its models."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np

_SURE = 0.85


@dataclass(frozen=True)
class Line:
    """In pixels, on the picture once it is upright."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def recognize(picture: Any) -> list[Line]:
    """`picture` is an array of BGR pixels, which may be sideways, upside down or a little askew."""
    found = _read(picture)
    if sum(np.ptp(box[:, 1]) > np.ptp(box[:, 0]) for box, _, _ in found) > len(found) / 2:
        found = _read(picture := np.rot90(picture))
    if found and _confidence(found) < _SURE:
        found = max(found, _read(np.rot90(picture, 2)), key=_confidence)
    if _confidence(found) < 0.7:  # A photograph, or a script that the model does not know.
        return []
    slopes = [math.atan2(*(box[1] - box[0])[::-1]) for box, text, _ in found if len(text) > 8]
    skew = median(slopes) if slopes else 0
    level = np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])
    return [
        Line(text, *map(float, (box @ level).min(axis=0)), *map(float, (box @ level).max(axis=0)))
        for box, text, score in found
        if score >= 0.5 and text.strip()
    ]


def _read(picture: Any) -> list[tuple[Any, str, float]]:
    result = _engine()(np.ascontiguousarray(picture))
    return (
        list(zip(result.boxes, result.txts, result.scores, strict=True))
        if getattr(result, "txts", None)
        else []
    )


def _confidence(found: list[tuple[Any, str, float]]) -> float:
    return sum(score for _, _, score in found) / max(len(found), 1)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Turning each line by itself would hide that the page is upside down, and reverse its order.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, "Global.text_score": 0})
