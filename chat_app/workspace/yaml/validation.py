"""Validates a YAML file against a pydantic model, and reports all its mistakes in plain words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeGuard, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from chat_app.workspace.mistakes import KeyPath, Mistake, lines, shorten, suggest
from chat_app.workspace.yaml.document import Node, YamlFile
from chat_app.workspace.yaml.lists import ListKind, items_of, unclear_number

Model = TypeVar("Model", bound=BaseModel)

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite": "a number",
    "bool": "true or false",
    "list": "a list",
    "dict": 'a block of "key: value" lines',
    "model": 'a block of "key: value" lines',
}
_COMMA_HINT = (
    "Between { and }, a comma ends a value: put text that holds one in quotes, and write 1.5, not 1,5."
)
_SUGGESTED_KEY = re.compile(r'Did you mean "(\w+)"')
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def validate(
    file: YamlFile, model: type[Model], stand_ins: Mapping[str, Any] | None = None
) -> tuple[Model | None, list[Mistake]]:
    """The model and the file's mistakes.

    A value is read as its field's type, so `name: 007` is text and `tools: find` a list of one. Faulty
    values are taken out of `file.root` and the rest is returned, for further checks; `stand_ins`
    replace required keys that are missing or faulty. A model may name a `shorthand`, the field that
    plain text stands for, `unwritten` fields that a file must not give, and the lists that hold
    `phrases` or `sentences`.
    """
    mistakes = list(file.mistakes)
    first_round = True
    while True:
        faults: list[Mistake] = []
        data = _read(file, file.root, model, (), faults)
        if not first_round and isinstance(data, dict):
            data = {**(stand_ins or {}), **data}
        instance = None
        try:
            instance = model.model_validate(data)
        except ValidationError as error:
            faults += [_to_mistake(file, each) for each in error.errors()]
        if first_round:
            mistakes += _deduplicate(faults)
        if instance is not None and not faults:
            return instance, mistakes
        if not _prune(file.root, faults) and not first_round:
            return None, mistakes
        first_round = False


def _read(
    file: YamlFile, node: Node, wanted: Any, path: KeyPath, faults: list[Mistake], kind: ListKind = "names"
) -> Any:
    wanted = _resolve_union(wanted, node)
    origin, arguments = get_origin(wanted), get_args(wanted)
    if wanted is Node:
        return node
    if node.is_empty:
        return None
    if origin is list:
        if kind == "names" and not node.is_split and (unclear := unclear_number(file, node)):
            faults.append(replace(unclear, path=path))
            return None
        if not node.is_split:
            node.items, node.text, node.entries, node.is_split = items_of(file, node, kind), None, None, True
        node.items = [item for item in node.items or () if not item.is_empty or arguments[0] in (Any, Node)]
        return [_read(file, item, arguments[0], (*path, i), faults) for i, item in enumerate(node.items)]
    if origin is dict and node.entries is not None:
        return {
            k: _read(file, item, arguments[1], (*path, k), faults, kind) for k, item in node.entries.items()
        }
    if _is_model(wanted):
        if node.entries is not None:
            if model_for := getattr(wanted, "model_for", None):  # Its fields depend on one of its values.
                wanted = model_for({key: item.text for key, item in node.entries.items()})
            return _read_fields(file, node.entries, wanted, path, faults)
        shorthand = getattr(wanted, "shorthand", None)
        return {shorthand: node.text} if shorthand and node.text else node.value
    if node.text is None:
        return node.value
    if wanted is bool:
        return _BOOLEANS.get(node.text.lower(), node.text)
    if origin is Literal:
        return next((each for each in arguments if str(each).lower() == node.text.lower()), node.text)
    if wanted is int and "." in node.text:
        return []  # Pydantic would read "4.000" as 4.
    return node.text if wanted in (str, int, float, Decimal) else node.value


def _read_fields(
    file: YamlFile, entries: dict[str, Node], model: type[BaseModel], path: KeyPath, faults: list[Mistake]
) -> dict[str, Any]:
    fields = _written_fields(model)
    data = {}
    on_line = Counter(node.line for node in entries.values())
    for key, node in entries.items():
        if key not in fields:
            split = node.is_empty and on_line[node.line] > 1
            hint = _COMMA_HINT if split else _block_that_takes(key, fields)
            faults.append(_unknown_key(file, node, (*path, key), fields, hint))
        elif not node.is_empty or fields[key].annotation in (Any, Node):
            data[key] = _read(
                file, node, fields[key].annotation, (*path, key), faults, _list_kind(model, key)
            )
    for place, fault in enumerate(faults):
        in_a_block_here = len(fault.path) > 1 and fault.path[:-2] == path
        if fault.code == "unknown_key" and in_a_block_here and fault.subject in fields:
            hint = f'It is a key one level out, beside "{fault.path[-2]}".'
            faults[place] = replace(fault, fix=lines(hint, fault.fix))
    return data


def _written_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    hidden = getattr(model, "unwritten", ())
    return {info.alias or name: info for name, info in model.model_fields.items() if name not in hidden}


def _block_that_takes(key: str, fields: Mapping[str, FieldInfo]) -> str:
    """A hint for a key that is indented too little."""
    blocks = [
        f'"{name}"'
        for name, info in fields.items()
        for kind in (
            get_args(info.annotation) if isinstance(info.annotation, UnionType) else [info.annotation]
        )
        if _is_model(kind) and key in _written_fields(kind)
    ]
    return f"It is a key under {' or '.join(blocks)}." if blocks else ""


def _list_kind(model: type[BaseModel], key: str) -> ListKind:
    if key in getattr(model, "sentences", ()):
        return "sentences"
    return "phrases" if key in getattr(model, "phrases", ()) else "names"


def _unknown_key(file: YamlFile, node: Node, path: KeyPath, known: Iterable[str], hint: str = "") -> Mistake:
    key = str(path[-1])
    fix = lines(hint, suggest(key, known, "The keys here are"))
    mistake = file.mistake_at(node.key or node, f'"{shorten(key)}" is not a key that belongs here.', fix)
    return replace(mistake, path=path, code="unknown_key", subject=key)


def _choices(context: Mapping[str, Any]) -> list[str]:
    return [each.strip("'") for each in context.get("expected", "").replace(" or ", ", ").split(", ")]


def _is_model(wanted: Any) -> TypeGuard[type[BaseModel]]:
    return isinstance(wanted, type) and issubclass(wanted, BaseModel)


def _resolve_union(wanted: Any, node: Node) -> Any:
    """The member of a union type that matches the node's shape."""
    if get_origin(wanted) is Annotated:
        return _resolve_union(get_args(wanted)[0], node)
    if get_origin(wanted) not in (Union, UnionType):
        return wanted
    options = [_resolve_union(option, node) for option in get_args(wanted) if option is not NoneType]

    def matches(option: Any) -> bool:
        if get_origin(option) is list:
            return node.items is not None
        if get_origin(option) is dict or _is_model(option):
            return node.entries is not None
        return node.text is not None and (option is not bool or node.text.lower() in _BOOLEANS)

    return next(filter(matches, options), options[0])


def _to_mistake(file: YamlFile, error: Any) -> Mistake:
    path: KeyPath = ()
    node = file.root
    for key in error["loc"]:  # Pydantic adds a union's branch to the location, which no file has.
        if child := node.child(key):
            path, node = (*path, key), child
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        key = error["loc"][-1]
        return file.mistake((*path, key), f'"{key}" is missing.', f'Add "{key}: …".', "required", key)
    if error["loc"][-1:] == ("[key]",):
        return _unknown_key(file, node, path, _choices(context))
    name = next((f'"{key}"' for key in reversed(path) if isinstance(key, str)), "the file")
    name = f"each item of {name}" if path and isinstance(path[-1], int) else name
    found = "a list" if node.items is not None else "a block of keys"
    found = "empty" if node.is_empty else f'"{shorten(node.text)}"' if node.text is not None else found
    bound = next((f"{words} {context[key]}" for key, words in _BOUNDS.items() if key in context), None)
    wanted = bound or _TYPE_NAMES.get(kind.split("_")[0])
    fix, code = "", "invalid"
    if kind == "literal_error":
        problem, fix = f"{name} cannot be {found}.", suggest(node.text or "", _choices(context))
    elif kind == "string_too_short":
        problem, fix, code = f"{name} is empty.", "Write something in it.", "required"
    elif kind == "string_too_long":
        problem, fix, code = (
            f"{name} is over {context['max_length']:,} characters.",
            "Shorten it.",
            "too_long",
        )
    elif wanted:
        problem, fix = f"{name} must be {wanted}, not {found}.", _fix_for(wanted, node)
        code = "too_small" if kind == "greater_than" else "whole_number" if kind.startswith("int_") else code
    else:
        said, _, fix = str(context.get("error", error["msg"])).partition("\n")
        problem = f"{name} cannot be {found}: {said}" if node.text is not None else said
    return file.mistake(path, problem, fix, code, node.text or "")


def _fix_for(wanted: str, node: Node) -> str:
    if wanted == "text":
        return 'Text that holds ": ", or starts with [ or {, goes in quotes.'
    if wanted.endswith("number"):
        return "Write it in digits, with no units or separators" + (
            "." if "whole" in wanted else ", as in 1250.5."
        )
    if wanted == _TYPE_NAMES["model"] and node.text:
        return "Put a plain colon and a space after each key."
    return f"Change it to {wanted}."


def _deduplicate(faults: list[Mistake]) -> list[Mistake]:
    """Keeps one mistake for each path, and does not also report a misspelt key as missing."""
    meant = {
        (fault.path[:-1], found[1])
        for fault in faults
        if fault.code == "unknown_key" and (found := _SUGGESTED_KEY.search(fault.fix))
    }
    kept: dict[KeyPath, Mistake] = {}
    for fault in faults:
        if fault.code != "required" or (fault.path[:-1], fault.subject) not in meant:
            kept.setdefault(fault.path, fault)
    return list(kept.values())


def _prune(root: Node, faults: list[Mistake]) -> bool:
    """Removes each faulty value, or for a missing value its parent. Returns whether any was removed."""
    parent_by_faulty_id: dict[int, Node] = {}
    for fault in faults:
        parent, node = None, root
        for key in fault.path:
            if child := node.child(key):
                parent, node = node, child
        if parent:
            parent_by_faulty_id[id(node)] = parent
    for parent in {id(parent): parent for parent in parent_by_faulty_id.values()}.values():
        if parent.entries is not None:
            parent.entries = {
                key: node for key, node in parent.entries.items() if id(node) not in parent_by_faulty_id
            }
        else:
            parent.items = [node for node in parent.items or () if id(node) not in parent_by_faulty_id]
    return bool(parent_by_faulty_id)
