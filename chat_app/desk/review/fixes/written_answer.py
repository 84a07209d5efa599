"""An answer that a builder typed, as a Markdown document, and read back so that it can be corrected.

The answer stands under each wording of its question. A customer's words are often in no sentence of the
answer, and search by words, search by meaning and the stand-in's quotes all read a passage's heading.
"""

from dataclasses import dataclass

import regex

# Inline marks, what opens a block, a list's number, and MDX's imports.
_MARKUP = regex.compile(r"""[\\`*_\[\]<>#|~&{}]|^[!-/:-@^]|(?<=^\d+)[.)]|(?<=^import .*)["']""")
_ESCAPED = regex.compile(r"\\(.)")


@dataclass(frozen=True)
class WrittenAnswer:
    """Plain text: what looks like Markdown or HTML is escaped, so that a passage holds what was typed."""

    heading: str
    text: str
    questions: tuple[str, ...] = ()

    def document(self) -> bytes:
        body = "\n\n".join(map(_escape, self.text.split("\n")))
        others = (question for question in self.questions if question != self.heading)
        headings = [f"# {_escape(self.heading)}", *(f"## {_escape(question)}" for question in others)]
        return "\n".join(f"{heading}\n\n{body}\n" for heading in headings).encode()

    @classmethod
    def read(cls, content: bytes) -> "WrittenAnswer | None":
        """None for any other document, of which saving the form would lose something."""
        content = content.replace(b"\r\n", b"\n")
        first, *later = content.decode(errors="replace").removeprefix("# ").split("\n## ")
        heading, _, body = first.partition("\n\n")
        text = "\n".join(map(_unescape, body.removesuffix("\n").split("\n\n")))
        answer = cls(_unescape(heading), text, tuple(_unescape(each.partition("\n")[0]) for each in later))
        return answer if answer.document() == content else None


def _escape(line: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", line)


def _unescape(line: str) -> str:
    return _ESCAPED.sub(r"\1", line)
