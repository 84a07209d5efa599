"""The fields of a form, from a JSON Schema, and each field's value as the text of its control."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Any, Literal

from chat_app.text.normalize import fold
from chat_app.workspace.tools.schemas import Schema, resolve, types_of

Kind = Literal[
    "text",
    "long_text",
    "integer",
    "number",
    "cents",
    "date",
    "time",
    "date-time",
    "boolean",
    "choice",
    "json",
]

_DEEPEST_OBJECT = 3
_LONGEST_LABEL = 40
_LONGEST_LINE = 200
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?")


@dataclass(frozen=True)
class Choice:
    value: Any
    label: str


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    """An argument's name, then the keys inside it if it is an object."""
    label: str
    kind: Kind
    """Of one item, if `many`. What no plain control can hold, such as a list of objects, is `json`."""
    schema: Schema
    """Of the whole value, with its bounds."""
    many: bool = False
    help: str = ""
    listed_as_required: bool = False
    in_optional_object: bool = False
    nullable: bool = False
    default: Any = None
    choices: tuple[Choice, ...] = ()

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def may_be_blank(self) -> bool:
        if self.many and self.schema.get("minItems") and not self.nullable:
            return not self.listed_as_required
        return self.many or self.nullable or not self.listed_as_required

    @property
    def required(self) -> bool:
        return not (self.may_be_blank or self.in_optional_object)

    @property
    def example(self) -> str | None:
        examples = self.schema.get("examples")
        return self.to_text(examples[0]) if isinstance(examples, list) and examples else None

    def blank(self) -> Any:
        """What a field that is left empty stands for. KeyError if the argument is then left out."""
        if self.listed_as_required or self.default not in (None, "", []):
            if self.nullable:
                return None
            if self.many:
                return []
            if self.kind in ("text", "long_text") and not self.listed_as_required:
                return ""
        raise KeyError(self.name)

    def bound(self, keyword: Literal["minimum", "maximum"]) -> str | None:
        """For the control's `min` and `max`."""
        limit = self.schema.get(keyword)
        return None if limit is None or self.many else self.to_text(limit)

    def to_text(self, value: Any, zone: tzinfo | None = None) -> str:
        """One value or item as its control holds it. Empty if the control cannot."""
        try:
            match self.kind:
                case _ if value is None:
                    return ""
                case "choice":
                    return next((each.label for each in self.choices if same(each.value, value)), "")
                case "boolean":
                    return json.dumps(value) if isinstance(value, bool) else ""
                case "integer" | "number":
                    return f"{_decimal(str(value)):f}".removesuffix(".0")
                case "cents":
                    return f"{_decimal(str(value)).scaleb(-2):f}"
                case "date":
                    return date.fromisoformat(value).isoformat()
                case "time":
                    return _clock(time.fromisoformat(value).replace(tzinfo=None))
                case "date-time":
                    moment = datetime.fromisoformat(value)
                    moment = moment.astimezone(zone) if moment.tzinfo else moment
                    return f"{moment.date()}T{_clock(moment.time())}"
                case "json":
                    return json.dumps(value, ensure_ascii=False)
        except (ValueError, TypeError, OverflowError):
            return ""
        return "" if isinstance(value, dict | list) else str(value)

    def from_text(self, text: str) -> Any:
        """One value or item as JSON, or ValueError."""
        match self.kind:
            case "choice":
                return self.choices[[each.label for each in self.choices].index(text)].value
            case "boolean":
                return bool(("false", "true").index(text))
            case "integer" | "number" | "cents":
                number = _decimal(text).scaleb(2) if self.kind == "cents" else _decimal(text)
                if number == number.to_integral_value():
                    return int(number)
                if self.kind != "number":
                    raise ValueError(text)
                return float(number)
            case "date":
                return date.fromisoformat(text).isoformat()
            case "time":
                return _clock(time.fromisoformat(text))
            case "date-time":
                return datetime.fromisoformat(text).isoformat()
            case "json":
                try:
                    value = json.loads(text)
                    json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
                except RecursionError:
                    raise ValueError(text) from None
                return value
        return text


def fields_of(schema: Schema, labels: Mapping[str, str], *, names_are_words: bool) -> tuple[Field, ...]:
    """In the schema's order, each with a label of its own.

    `names_are_words` is false where people do not read English, so that a short description is the label.
    """

    def walk(shape: Schema, path: tuple[str, ...], prefix: str, optional: bool) -> Iterator[Field]:
        for name, part in shape.get("properties", {}).items():
            own, nullable = _one_shape(part, schema)
            required = name in shape.get("required", ())
            field = _field((*path, name), own, schema)
            label = labels.get(name) or _label(name, part, own, field.kind, names_are_words)
            label = prefix + _one_line(label)
            if own.get("properties") and len(path) < _DEEPEST_OBJECT and not (nullable and required):
                yield from walk(own, field.path, f"{label} › ", optional or not required)
                continue
            described = " ".join(str(own.get("description", "")).split())
            yield replace(
                field,
                label=label,
                help="" if _repeats(described, label) or _repeats(described, in_words(name)) else described,
                listed_as_required=required,
                in_optional_object=optional,
                nullable=nullable,
            )

    fields = list(walk(resolve(schema, schema), (), "", False))
    labelled = _distinct([field.label for field in fields])
    return tuple(replace(field, label=label) for field, label in zip(fields, labelled, strict=True))


def in_words(name: str) -> str:
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: " " + capital[0].lower(), name)
    words = " ".join(words.replace("_", " ").split()) or name
    return words[:1].upper() + words[1:]


def same(one: Any, other: Any) -> bool:
    """As JSON compares, where `true` is not 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _one_shape(part: Any, root: Schema) -> tuple[Schema, bool]:
    """The part without references or its null alternative, and whether it had one."""
    own = dict(resolve(part, root))
    if len(own.get("allOf", ())) == 1:
        own = resolve(own.pop("allOf")[0], root) | own
    options = [resolve(option, root) for option in own.get("anyOf") or own.get("oneOf") or ()]
    others = [option for option in options if types_of(option) != ["null"]]
    nullable = len(others) < len(options) or "null" in types_of(own) or None in own.get("enum", ())
    is_decimal = [types_of(option) for option in others] == [["number"], ["string"]]
    if len(others) == 1 or is_decimal:
        own = others[0] | {key: value for key, value in own.items() if key not in ("anyOf", "oneOf")}
    return own, nullable


def _field(path: tuple[str, ...], own: Schema, root: Schema) -> Field:
    many = [kind for kind in types_of(own) if kind != "null"] == ["array"]
    item = _one_shape(own.get("items"), root)[0] if many else own
    choices = _choices(item, root)
    kind = "choice" if choices else _kind(item, path[-1])
    if many and kind in ("json", "boolean"):
        many, kind = False, "json"
    return Field(path, "", kind, own, many, default=own.get("default"), choices=choices)


def _kind(own: Schema, name: str) -> Kind:
    match [kind for kind in types_of(own) if kind != "null"]:
        case ["string"] if own.get("format") in ("date", "time", "date-time"):
            kind: Kind = own["format"]
            return kind
        case ["string"]:
            return "long_text" if own.get("maxLength", 0) > _LONGEST_LINE else "text"
        case ["integer"]:
            return "cents" if name.endswith("_cents") else "integer"
        case ["number"]:
            return "number"
        case ["boolean"]:
            return "boolean"
    return "json"


def _choices(own: Schema, root: Schema) -> tuple[Choice, ...]:
    """From `enum` or `const`, or from alternatives that are all of those."""
    pairs = []
    alternatives = own.get("anyOf") or own.get("oneOf")
    for option in (resolve(each, root) for each in alternatives or [own]):
        if "const" in option:
            pairs.append((option["const"], option.get("title") if alternatives else None))
        elif "enum" in option:
            pairs += [(value, None) for value in option["enum"]]
        elif types_of(option) != ["null"]:
            return ()
    pairs = [pair for pair in pairs if pair[0] is not None]
    labels = _distinct([" ".join(str(title or value).split()) or "—" for value, title in pairs])
    return tuple(Choice(value, label) for (value, _), label in zip(pairs, labels, strict=True))


def _label(name: str, part: Any, own: Schema, kind: Kind, names_are_words: bool) -> str:
    # A title behind a `$ref` is a class's name, and pydantic makes one up from the argument's.
    for written in (part, *part.get("anyOf", ())[:1]) if isinstance(part, dict) else ():
        title = written.get("title") if isinstance(written, dict) and "const" not in written else None
        if title and title != name.title().replace("_", " ").strip():
            return str(title)
    described = str(own.get("description", "")).strip().rstrip(".。")
    if not names_are_words and 0 < len(described) <= _LONGEST_LABEL:
        return described[:1].upper() + described[1:]
    return in_words(name.removesuffix("_cents") if kind == "cents" else name)


def _repeats(description: str, label: str) -> bool:
    """Whether it is the label with at most an article more."""
    return fold(label) in fold(description) and len(description) <= len(label) + 5


def _one_line(label: str) -> str:
    """Without a colon, which ends the label in a message."""
    return " ".join(label.replace(":", " ").split()) or "—"


def _distinct(labels: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for label in labels:
        while label in found:
            label = f"{label} ({len(found) + 1})"
        found[label] = None
    return list(found)


def _decimal(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    return Decimal(text)


def _clock(moment: time) -> str:
    return moment.isoformat("seconds" if moment.second else "minutes")
