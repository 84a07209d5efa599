"""Expands the argument `-` into the lines of standard input."""

import sys
from collections.abc import Iterator, Sequence
from io import StringIO

import typer


def with_standard_input(messages: Sequence[str]) -> Iterator[str]:
    from chat_app.text.encoding import decode

    for message in messages:
        if message != "-":
            yield message
        elif sys.stdin.isatty():
            yield from filter(None, map(str.strip, sys.stdin))
        else:
            try:
                text = decode(sys.stdin.buffer.read())
            except UnicodeDecodeError:
                raise typer.BadParameter("Standard input is not text. Send it as lines of text.") from None
            yield from filter(None, map(str.strip, StringIO(text, newline=None)))
