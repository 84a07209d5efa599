"""Text recognition for pictures of pages, with RapidOCR, whose package holds its models."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np

_LEAST_CONFIDENCE = 0.7
_LINES_SAMPLED = 9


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
    if turns := _quarter_turns(picture, [box for box, _, _ in found]):
        found = _read(np.rot90(picture, turns))
    if _confidence(found) < _LEAST_CONFIDENCE:  # A photograph, or a script that the model does not know.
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
    # Turning each line by itself would hide that the page is upside down, and reverse its order.
    result = _engine()(np.ascontiguousarray(picture), use_det=True, use_cls=False, use_rec=True)
    texts = getattr(result, "txts", None)
    return list(zip(result.boxes, texts, result.scores, strict=True)) if texts else []


def _quarter_turns(picture: Any, boxes: list[Any]) -> int:
    """How far to turn the picture anticlockwise, by a vote of its longest lines."""
    corners = ((box.min(axis=0).astype(int).clip(0), box.max(axis=0).astype(int)) for box in boxes)
    crops = [picture[top:bottom, left:right] for (left, top), (right, bottom) in corners]
    crops = sorted(crops, key=lambda crop: max(crop.shape))[-_LINES_SAMPLED:]
    turns = int(sum(crop.shape[0] > crop.shape[1] for crop in crops) > len(crops) / 2)
    upside_down = 0
    for crop in (np.rot90(each, turns) for each in crops):
        start = np.ascontiguousarray(crop[:, : 5 * len(crop)])  # The classifier squeezes a long line.
        upside_down += _engine()(start, use_det=False, use_cls=True, use_rec=False).cls_res[0][0] == "180"
    return turns + 2 * (upside_down > len(crops) / 2)


def _confidence(found: list[tuple[Any, str, float]]) -> float:
    return sum(score for _, _, score in found) / max(len(found), 1)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # By default a small picture is blown up, which costs time and memory, and a page needs none of that.
    return RapidOCR(
        params={"Global.log_level": "critical", "Global.text_score": 0, "Det.limit_side_len": 320}
    )
