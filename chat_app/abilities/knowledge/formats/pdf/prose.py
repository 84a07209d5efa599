"""Lines as headings and paragraphs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from chat_app.abilities.knowledge.blocks import SENTENCE_ENDS, Heading, Paragraph, reads_as_heading, tidy
from chat_app.abilities.knowledge.formats.pdf.page import Page
from chat_app.abilities.knowledge.formats.pdf.phrases import LIST_MARKER, Phrase, Spelling, wraps

_LONGEST_HEADING = 150
_LETTERS_OF_A_BODY = 300


class Prose:
    """Knows the document's type: the body's size, and the sizes above it."""

    def __init__(self, pages: Sequence[Page]) -> None:
        letters: Counter[tuple[float, bool]] = Counter()
        for word in (word for page in pages for word in page.words):
            letters[_rounded(word.size), word.bold] += sum(map(str.isalpha, word.text))
        usual_size, self._body_is_bold = max(letters, key=letters.__getitem__, default=(0, False))
        # Large tables and notes may outweigh the prose, which is not all headings for that.
        plenty = max(_LETTERS_OF_A_BODY, letters.total() / 8)
        self.body_size: float = max(
            [usual_size, *(size for (size, bold), n in letters.items() if n > plenty and not bold)]
        )
        self._sizes = sorted({size for size, _ in letters}, reverse=True)
        self.spelling = Spelling(word for page in pages for word in page.words)

    def blocks(self, lines: list[Phrase], page: Page) -> Iterator[Heading | Paragraph]:
        right = max(line.right for line in lines)
        levels = {line: self._level(line, page) for line in lines}
        for line, following in pairwise(lines):  # A sentence that opens in bold is no heading.
            if line.size <= 1.12 * self.body_size and not levels[following] and following.text[0].islower():
                levels[line] = levels[line] if not wraps(line, following, right) else 0
        for level, alike in _alike(lines, levels):
            title = tidy(self.spelling.join([line.text for line in alike]))
            is_sentence = title.endswith((".", "。")) and len(title) > 60
            if level and len(title) <= _LONGEST_HEADING and not is_sentence:
                yield Heading(title.replace(" | ", " "), level)
                continue
            for paragraph in _paragraphs(alike, right):
                if text := tidy(self.spelling.join([line.text for line in paragraph])):
                    yield Paragraph(text, page.number)

    def _level(self, line: Phrase, page: Page) -> int:
        """0 for a line that is no heading. Sizes rank the levels, as many files tag only some headings."""
        size = _rounded(min(line.size, max(line.words[0].size, line.words[-1].size)))
        letters = sum(map(str.isalpha, line.text))
        if (
            line.words[0].is_turned
            or (" | " in line.text and size < 1.4 * self.body_size)
            or letters < max(2, len(line.text) / 3)
        ):
            return 0
        is_tagged = all(word.mark in page.tagged_headings for word in line.words)
        is_larger = size > (1.3 if page.is_ocr else 1.12) * self.body_size
        # A bold "note" or "tip" labels a box, and the section goes on.
        is_bolder = (
            line.bold and not self._body_is_bold and size >= self.body_size and not line.text.islower()
        )
        if is_tagged or is_larger or (is_bolder and reads_as_heading(line.text)):
            return 1 + sum(each > size for each in self._sizes)
        return 0


def _alike(lines: list[Phrase], levels: dict[Phrase, int]) -> Iterator[tuple[int, list[Phrase]]]:
    """Runs of body text, and each heading's lines."""
    start = 0
    for at, (last, line) in enumerate(pairwise(lines), 1):
        if levels[last] != levels[line] or (levels[line] and line.top - last.bottom > 0.6 * line.size):
            yield levels[last], lines[start:at]
            start = at
    yield levels[lines[-1]], lines[start:]


def _rounded(size: float) -> float:
    return round(2 * size) / 2


def _paragraphs(lines: list[Phrase], right: float) -> Iterator[list[Phrase]]:
    spacing = min(
        (b.baseline - a.baseline for a, b in pairwise(lines) if b.baseline - a.baseline > b.size), default=0
    )
    paragraph = [lines[0]]
    for last, line in pairwise(lines):
        is_ended = last.text.endswith((*SENTENCE_ENDS, ":", ";"))
        is_item = LIST_MARKER.fullmatch(line.words[0].text) and (
            is_ended
            or not line.text[0].isalnum()
            or line.left < last.left - 1
            or LIST_MARKER.fullmatch(last.words[0].text)
        )
        is_hyphenated = last.text.endswith("-") and last.text[-2:-1].isalpha()
        carries_on = is_hyphenated or (not is_ended and line.text[0].islower())
        is_narrow = right - last.left < 14 * last.size
        is_short = is_narrow or not wraps(last, line, right) or " | " in last.text
        is_apart = (
            line.baseline - last.baseline > 1.25 * spacing or abs(line.size - last.size) > 0.25 * line.size
        )
        is_indented = is_ended and line.left > last.left + 0.8 * line.size and len(paragraph) > 1
        if (is_item and not is_hyphenated) or (not carries_on and (is_short or is_apart or is_indented)):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph
