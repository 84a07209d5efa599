"""Marks each test by what it uses, so that new tests sort themselves into tiers.

A test uses whatever its code or its fixtures name, followed through the helpers in `tests` and `benchmarks`.
"""

import inspect
import sys
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

import pytest

_TESTS = Path(__file__).parent
_HELPERS = ("tests.", "benchmarks.")
_STARTS_A_PROCESS = {"subprocess", "sys.executable", "playwright"}
_END_TO_END_FOLDERS = ("web", "cli", "scenarios")
"""Even with no process to start, these would double the quick tier's time."""
_STORE_FOLDERS = ("store", "desk", "web", "cli", "formats", "abilities/memory", "abilities/files")
"""Tests elsewhere open a database only to run a turn, by queries that these cover."""
_OPENS_THE_STORE = {"chat_app.store", "chat_app.desk", "chat_app.cli", "subprocess"}


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        for mark in marks_of(item):
            item.add_marker(mark)
    # The slow files go first, so that no worker is left running one alone at the end.
    slow_files = {item.path for item in items if item.get_closest_marker("process")}
    items.sort(key=lambda item: item.path not in slow_files)


def marks_of(item):
    if not isinstance(item, pytest.Function):
        return set()  # A demo's scenario file: end to end, and always on a scratch SQLite database.
    fixtures = (
        definition.func
        for definitions in item._fixtureinfo.name2fixturedefs.values()
        for definition in definitions
        if definition.func.__module__ != "tests.conftest" or definition.argname == "desk"
    )
    used = set().union(*map(used_by, (item.function, *fixtures)))
    marks = set()
    if used & _STARTS_A_PROCESS:
        marks.add("process")
    elif not hasattr(item.function, "hypothesis") and not _is_in(item, _END_TO_END_FOLDERS):
        marks.add("quick")
    asks_which_database = vars(item.module).keys() & {"SERVER", "needs_postgres"}
    if asks_which_database or (
        _is_in(item, _STORE_FOLDERS) and used & _OPENS_THE_STORE and "playwright" not in used
    ):
        marks.add("store")
    return marks


def _is_in(item, folders):
    return any(item.path.is_relative_to(_TESTS / folder) for folder in folders)


@cache
def used_by(function):
    """The libraries and `chat_app` packages that it reaches, and `sys.executable` if it names Python."""
    used, seen, waiting = set(), set(), [function]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        kind = type(value)  # Not isinstance, which wakes lazy objects such as Django's settings.
        if kind in (str, list, tuple, dict):
            if sys.executable in repr(value):
                used.add("sys.executable")
        elif value is not function and not (module := _module_of(value)).startswith(_HELPERS):
            used.add(".".join(module.split(".")[: 2 if module.startswith("chat_app") else 1]))
        elif issubclass(kind, type):
            waiting += [*vars(value).values(), *value.__bases__]
        elif type(value := inspect.unwrap(value)) is FunctionType:
            names = _names_in(value.__code__)
            waiting += _look_up(names, value.__globals__)
            if {"sys", "executable"} <= names or "python" in value.__code__.co_consts:
                used.add("sys.executable")
    return used


def _module_of(value):
    return value.__name__ if type(value) is ModuleType else getattr(value, "__module__", None) or ""


def _names_in(code):
    return set(code.co_names).union(*map(_names_in, filter(inspect.iscode, code.co_consts)))


def _look_up(names, namespace):
    """Finds `helper.name` too, where `helper` is a module of ours."""
    values = [namespace[name] for name in names & namespace.keys()]
    modules = [
        vars(each) for each in values if type(each) is ModuleType and each.__name__.startswith(_HELPERS)
    ]
    return values + [module[name] for module in modules for name in names & module.keys()]
