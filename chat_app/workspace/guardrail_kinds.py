"""Finds the kinds of guardrail: each module in `abilities/guardrails/kinds` is one, under its own name.

That package is a layer above this one, so it is found by discovery. Listing the kinds imports none of
them; a kind is imported when a definition uses it.
"""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar, cast

_PACKAGE = "chat_app.abilities.guardrails.kinds"
_FOLDER = Path(__file__).parents[2].joinpath(*_PACKAGE.split("."))

KINDS = tuple(module.name for module in pkgutil.iter_modules([str(_FOLDER)]))

Class = TypeVar("Class", bound=type)


@cache
def kind_module(kind: str) -> ModuleType:
    return import_module(f"{_PACKAGE}.{kind}")


def kind_class(kind: str, base: Class) -> Class:
    """The one subclass of `base` that the kind's module defines."""
    module = kind_module(kind)
    classes = (each for each in vars(module).values() if isinstance(each, type))
    found = [each for each in classes if issubclass(each, base) and each.__module__ == module.__name__]
    if len(found) != 1:
        raise TypeError(f"{module.__name__} must define one subclass of {base.__name__}, not {len(found)}.")
    return cast(Class, found[0])
