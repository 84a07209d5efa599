"""The lines, filled boxes and pictures on a page."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat_app.abilities.knowledge.formats.pdf.page import Box, Frame, edges

_THICKEST_RULE = 3
_LARGEST_TICK_BOX = 15
_MOST_SEGMENTS = 100_000
"""A page with more is a map or a chart."""


@dataclass
class Drawings:
    rules: list[Box] = field(default_factory=list)
    slashes: list[Box] = field(default_factory=list)
    """Lone slanting lines, as are drawn through an old price."""
    covers: list[tuple[int, Box]] = field(default_factory=list)
    """Opaque boxes, each with its layer."""
    squares: list[Box] = field(default_factory=list)
    """Outlines the size of a tick box."""
    small_shapes: list[Box] = field(default_factory=list)
    """Slanting or curved ones, the size of a tick."""
    pictures: list[Box] = field(default_factory=list)
    layers: dict[int, int] = field(default_factory=dict)
    """By a text object's address. A higher layer is painted later."""
    clips: dict[int, Box] = field(default_factory=dict)
    """By the same: the box outside which it is cut off, as a spreadsheet's overlong cell is."""
    curves: int = 0


def address(handle: Any) -> int:
    return int.from_bytes(bytes(handle), "little")


def read_drawings(page: pdfium.PdfPage, frame: Frame) -> Drawings:
    found, segments, whole_page = Drawings(), 0, pdfium.PdfMatrix()
    objects = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
    for layer, (handle, kind, outer) in enumerate(_flattened(objects, whole_page)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.layers[address(handle)] = layer
            if outer is whole_page and (clip := _clip(handle, frame)):
                found.clips[address(handle)] = clip
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.pictures.append(frame.box(*_matrix(handle, outer).on_rect(0, 0, 1, 1)))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            segments += raw.FPDFPath_CountSegments(handle)
            if segments < _MOST_SEGMENTS:
                _add_path(found, handle, layer, _matrix(handle, outer), frame)
    return found


def _flattened(
    objects: Iterator[Any], outer: pdfium.PdfMatrix
) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    for handle in objects:
        if (kind := raw.FPDFPageObj_GetType(handle)) == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(handle)
            inner = [raw.FPDFFormObj_GetObject(handle, n) for n in range(count)]
            yield from _flattened(iter(inner), _matrix(handle, outer))
        else:
            yield handle, kind, outer


def _matrix(handle: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, own)
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _clip(handle: Any, frame: Frame) -> Box | None:
    """The innermost clip, if it is a plain box."""
    clip = raw.FPDFPageObj_GetClipPath(handle)
    last = raw.FPDFClipPath_CountPaths(clip) - 1
    if last < 0 or raw.FPDFClipPath_CountPathSegments(clip, last) not in (4, 5):
        return None
    x, y, corners = ctypes.c_float(), ctypes.c_float(), []
    for number in range(4):
        raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, last, number), x, y)
        corners.append(frame.box(x.value, y.value, x.value, y.value))
    return Box(*edges(corners))


def _add_path(found: Drawings, path: Any, layer: int, matrix: pdfium.PdfMatrix, frame: Frame) -> None:
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    for points, is_curved in _subpaths(path, matrix, frame):
        whole = Box(*edges(point for point, _ in points))
        found.curves += is_curved
        if 3 < min(whole.width, whole.height) <= max(whole.width, whole.height) < _LARGEST_TICK_BOX:
            if is_curved or any(abs(a.x - b.x) > 1 < abs(a.y - b.y) for (a, _), (b, _) in pairwise(points)):
                found.small_shapes.append(whole)
            elif (
                stroked.value and len(points) > 3 and abs(whole.width - whole.height) < 1 and whole.width > 6
            ):
                found.squares.append(whole)
                continue
        if stroked.value:
            for (start, _), (end, is_straight) in pairwise(points):
                side = Box(*edges((start, end)))
                if is_straight and min(side.width, side.height) < 1 < max(side.width, side.height):
                    found.rules.append(side)
                elif is_straight and len(points) == 2:
                    found.slashes.append(side)
        if filled.value and not is_curved:
            if min(whole.width, whole.height) <= _THICKEST_RULE:
                found.rules += [whole] if max(whole.width, whole.height) > _THICKEST_RULE else []
            elif len(points) <= 5 and not raw.FPDFPageObj_HasTransparency(path):
                found.covers.append((layer, whole))


def _subpaths(
    path: Any, matrix: pdfium.PdfMatrix, frame: Frame
) -> Iterator[tuple[list[tuple[Box, bool]], bool]]:
    """Each one's points, with whether a straight line leads to the point; and whether it has a curve."""
    points: list[tuple[Box, bool]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for number in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO and points:
            yield points, not all(is_straight for _, is_straight in points)
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        at = frame.point(*matrix.on_point(x.value, y.value))
        points.append((Box(*at, *at), kind != raw.FPDF_SEGMENT_BEZIERTO))
    if points:
        yield points, not all(is_straight for _, is_straight in points)
