"""What is laid over a page: form fields' values, typed-on text, and strike-outs. Comments are left out."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat_app.abilities.knowledge.formats.pdf.page import Box, Frame, Word

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_FIELD_SIZE = 9


def read_annotations(page: pdfium.PdfPage, frame: Frame) -> tuple[list[Word], list[Box]]:
    """The texts, and the strike-out lines."""
    texts, strikes = list[Word](), list[Box]()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
        if not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                strikes += _strikes(annotation, frame)
            elif kind == raw.FPDF_ANNOT_FREETEXT:
                text = wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            elif kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
                text = _value(page.formenv, annotation)
        if text := " ".join(text.split()):
            raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
            box = frame.box(rect.left, rect.bottom, rect.right, rect.top)
            top = box.top + min(box.height - _FIELD_SIZE, _FIELD_SIZE) / 2
            right = min(box.right, box.left + len(text) * _FIELD_SIZE / 2)
            texts.append(
                Word(box.left, top, right, top + _FIELD_SIZE, text, _FIELD_SIZE, top + 0.8 * _FIELD_SIZE)
            )
        raw.FPDFPage_CloseAnnot(annotation)
    return texts, strikes


def place_among(words: list[Word], texts: list[Word]) -> None:
    """Puts each text beside its label: a tick before it, and a value after it."""
    for text in sorted(texts, key=lambda text: (round(text.top), text.left)):
        level = [word for word in words if word.y_overlap(text) > 0.3 * min(word.height, text.height)]
        before = [word for word in level if word.x < text.left]
        after = [word for word in level if word.x >= text.left]
        above = [word for word in words if word.y < text.top]
        if after and (not before or (text.text in "☐☑" and min(w.left for w in after) - text.right < 20)):
            label, offset = min(after, key=lambda word: word.left), 0
        elif before:
            label, offset = max(before, key=lambda word: word.right), 1
        else:
            label = min(above, key=lambda w: text.top - w.bottom + max(0, -w.x_overlap(text)), default=text)
            at = words.index(label) + 1 if above else 0
            while (
                0 < at < len(words)
                and words[at - 1].y_overlap(words[at]) > 0 > words[at - 1].x_overlap(words[at]) > -label.size
            ):
                at += 1
            words.insert(at, text)
            continue
        text.top, text.bottom, text.baseline, text.size = label.top, label.bottom, label.baseline, label.size
        words.insert(words.index(label) + offset, text)


def wide_string(function: Callable[..., int], *arguments: Any) -> str:
    """Calls a PDFium function that fills a buffer with UTF-16."""
    buffer = ctypes.create_string_buffer(length := function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _value(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☑" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, field, n)]:
            return ", ".join(wide_string(raw.FPDFAnnot_GetOptionLabel, form, field, n) for n in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or (
        raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return ""
    return wide_string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _strikes(annotation: Any, frame: Frame) -> Iterator[Box]:
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        box = frame.box(min(xs), min(ys), max(xs), max(ys))
        yield Box(box.left, box.y, box.right, box.y)
