"""Every message exists in every language, and every key that the code names exists."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest
from babel import Locale

import chat_app
from chat_app.text.catalogue import LANGUAGES, catalogue, language_names, messages, nearest_language, t

SOURCE = Path(chat_app.__file__).parent
AREAS = sorted({area for language in LANGUAGES for area in catalogue(language)})
KEYS = {f"{area}.{name}" for area in AREAS for name in messages(area)}
KEY = re.compile(r"[a-z_]+\.\w*")
KEY_POSITION = {"t": 0, "Link": 0, "Refused": 1}
IN_TEMPLATE = re.compile(r"""\bt\(\s*(["'])([a-z_]+\.\w*)\1(\s*~)?(?:\s+if\s[^"']*else\s+["']([\w.]+))?""")


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def plural_forms(language):
    """A form that only millions take, as Spanish has, is left to `other`."""
    return {"other", *map(Locale.parse(language).plural_form, range(200))}


def faults_of(forms):
    if set(forms) != set(LANGUAGES):
        return [f"has {sorted(forms)}, not {sorted(LANGUAGES)}"]
    faults, names = [], {}
    for language, form in forms.items():
        if isinstance(form, dict) and set(form) != plural_forms(language):
            faults.append(f"{language} needs the forms {sorted(plural_forms(language))}")
        texts = list(form.values()) if isinstance(form, dict) else [form]
        if not all(text.strip() for text in texts):
            faults.append(f"{language} is empty")
        names[language] = set().union(*map(placeholders, texts))
    if any(found != names["en"] for found in names.values()):
        faults.append(f"has different placeholders: {names}")
    return faults


def keys_in(node):
    """(key, whole) for each key that an expression can give. An f-string gives only its beginning."""
    match node:
        case ast.Constant(value=str(text)) if KEY.fullmatch(text):
            yield text, True
        case ast.JoinedStr(values=[ast.Constant(value=text), *_]) if KEY.fullmatch(text):
            yield text, False
        case ast.IfExp():
            yield from keys_in(node.body)
            yield from keys_in(node.orelse)


def faults_in_python(code):
    for call in (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)):
        position = KEY_POSITION.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None))
        if position is None or len(call.args) <= position:
            continue
        given = {keyword.arg for keyword in call.keywords}
        for key, whole in keys_in(call.args[position]):
            if not exists(key, whole):
                yield f"{call.lineno}: no message {key}"
            elif whole and None not in given and (missing := needed_by(key) - given):
                yield f"{call.lineno}: {key} is not given {sorted(missing)}"


def faults_in_template(text):
    for _, key, continued, alternative in IN_TEMPLATE.findall(text):
        for each in filter(None, (key, alternative)):
            if not exists(each, whole=not continued):
                yield f"no message {each}"


def exists(key, whole):
    return key in KEYS if whole else any(known.startswith(key) for known in KEYS)


def needed_by(key):
    area, _, name = key.partition(".")
    english = messages(area)[name]
    return placeholders(english["other"]) | {"count"} if isinstance(english, dict) else placeholders(english)


@pytest.mark.parametrize("area", AREAS)
def test_every_message_has_every_language_with_the_same_placeholders(area):
    by_name = {}
    for language in LANGUAGES:
        for name, form in catalogue(language).get(area, {}).items():
            by_name.setdefault(name, {})[language] = form
    assert [f"{name} {fault}" for name, forms in by_name.items() for fault in faults_of(forms)] == []


def test_every_key_in_the_code_exists_and_is_given_its_values():
    faults = [
        f"{file.relative_to(SOURCE)}:{fault}"
        for pattern, faults_in in (("*.py", faults_in_python), ("*.html", faults_in_template))
        for file in SOURCE.rglob(pattern)
        for fault in faults_in(file.read_text(encoding="utf-8"))
    ]
    assert not faults, "\n".join(faults)


def test_these_checks_catch_what_they_are_for():
    assert faults_of({"en": "Hi", "es": "Hola"})
    assert faults_of({"en": "Hi {name}", "es": "Hola {nombre}", "zh": "{name}"})
    assert faults_of({"en": {"one": "a"}, "es": "b", "zh": "c"})
    assert list(faults_in_python('t("step.yes" if x else "step.nope", "en")')) == ["1: no message step.nope"]
    assert list(faults_in_python('Refused("invalid", f"step.nope_{x}")')) == ["1: no message step.nope_"]
    assert list(faults_in_python('reader.t("step.page")')) == ["1: step.page is not given ['number']"]
    assert list(faults_in_template('{{ t("step.nope") }} {{ t("step.status_" ~ x) }}')) == [
        "no message step.nope"
    ]


@pytest.mark.parametrize(
    ("wanted", "language"),
    [
        ("es-AR", "es"),
        ("zh-TW", "zh"),
        ("zh_Hant_HK", "zh"),
        ("fr-FR,es;q=0.8", "es"),
        ("de", "en"),
        (None, "en"),
    ],
)
def test_a_regional_variant_finds_the_nearest_language(wanted, language):
    assert nearest_language(wanted) == language


def test_a_count_chooses_the_singular_or_the_plural():
    assert t("step.more_rows", "en", count=1) == "1 more row is not shown."
    assert t("step.more_rows", "es-AR", count=2) == "No se muestran 2 filas más."
    assert t("step.more_rows", "es", count=1_000_000) == "No se muestran 1000000 filas más."


def test_each_language_is_named_in_its_own_words():
    assert language_names().items() >= {"en": "English", "es": "Español", "zh": "中文"}.items()
