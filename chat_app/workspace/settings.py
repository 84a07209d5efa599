"""Reading workspace.yaml and the .env beside it."""

import io
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from chat_app.text.catalogue import LANGUAGES, nearest_language, t
from chat_app.workspace.definitions import FORMAT, Person, WorkspaceSettings
from chat_app.workspace.mistakes import KeyPath, Mistake, WorkspaceError, suggest
from chat_app.workspace.variables import expand, set_variables, unset_variables
from chat_app.workspace.webhooks import check_webhooks
from chat_app.workspace.website import check_website
from chat_app.workspace.yaml.document import Node, YamlFile, read_text
from chat_app.workspace.yaml.validation import validate

MAX_LOGO_BYTES = 1_000_000

_IMAGE_SIGNATURES = {
    ".png": rb"\x89PNG",
    ".jpg": rb"\xff\xd8\xff",
    ".jpeg": rb"\xff\xd8\xff",
    ".gif": rb"GIF8",
    ".webp": rb"RIFF....WEBP",
    ".svg": rb".*?<svg",
}


def read_env(folder: Path) -> dict[str, str]:
    """The variables of `.env`, overridden by the process's environment. Raises WorkspaceError."""
    if not (folder / ".env").is_file():
        return dict(os.environ)
    from dotenv import dotenv_values

    written = dotenv_values(stream=io.StringIO(read_text(folder / ".env", ".env")), interpolate=False)
    return {name: value for name, value in written.items() if value is not None} | dict(os.environ)


def refuse_newer_format(file: YamlFile) -> None:
    """Raises at once for a newer format, since any other mistakes found in it would mislead."""
    written = file.root.child("format")
    if written and isinstance(written.value, int) and written.value > FORMAT:
        problem = f"this workspace is in format {written.value}, and this Frontdesk reads format {FORMAT}."
        raise WorkspaceError([file.mistake(("format",), problem, "Upgrade Frontdesk.")])


def read_settings(
    file: YamlFile, folder: Path, env: Mapping[str, str]
) -> tuple[WorkspaceSettings, list[Mistake]]:
    """The settings, as far as they can be read. `entry` is empty if the file does not give it."""
    unset = list(_expand_variables(file, env))
    _split_commands(file)
    settings, mistakes = validate(file, WorkspaceSettings, {"entry": ""})
    settings = settings or WorkspaceSettings(entry="")
    mistakes += [*_check_locale(file, settings), *_check_providers_and_servers(file, settings)]
    mistakes += _check_links(file, settings, folder)
    mistakes += check_website(file, settings.website, env)
    mistakes += check_webhooks(file, settings.webhooks, env)
    if settings.brand.logo and (fault := _logo_problem(folder, settings.brand.logo)):
        fix = "Put a PNG, JPEG, WebP, GIF or SVG file of at most 1 MB in the workspace, and give its name."
        mistakes.append(file.mistake(("brand", "logo"), f'the logo "{settings.brand.logo}" {fault}.', fix))
    unset_paths = {mistake.path for mistake in unset}
    mistakes = unset + [mistake for mistake in mistakes if mistake.path not in unset_paths]
    people = settings.people or {"guest": Person(name=t("workspace.guest", settings.language))}
    people = {key: person.model_copy(update={"id": key}) for key, person in people.items()}
    return settings.model_copy(update={"title": settings.title or folder.name, "people": people}), mistakes


def _expand_variables(file: YamlFile, env: Mapping[str, str]) -> Iterator[Mistake]:
    for path, node in file.root.walk():
        if not node.text:
            continue
        for name in unset_variables(node.text, env):
            fix = f"Set it in the environment, or add {name}=… to the .env beside this file."
            yield file.mistake(path, f"${{{name}}} is not set.", fix, "unset_variable")
        node.variables = set_variables(node.text, env)
        node.text = expand(node.text, env)


def _split_commands(file: YamlFile) -> None:
    """Splits an MCP `command` written as one string, such as `python weather.py`, into arguments."""
    for path, node in file.root.walk():
        if len(path) != 3 or path[::2] != ("mcp", "command"):
            continue
        # Commas in arguments are kept. A comma right after the program's name means a list.
        node.is_split = bool(node.items)
        if node.text and not re.match(r"[^\s,，、]+[,，、]", node.text):
            try:
                words = [word.strip("\"'") for word in shlex.split(node.text, posix=False)]
            except ValueError:
                words = node.text.split()
            node.items = [Node(node.line, node.start, node.end, word, quoted=True) for word in words]
            node.text = None


def _check_locale(file: YamlFile, settings: WorkspaceSettings) -> Iterator[Mistake]:
    if (zone := settings.timezone) is not None:
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            guess = suggest(zone, sorted(available_timezones()), "|").partition("|")[0]
            fix = f"{guess}Write it as Area/City, as in Europe/Lisbon."
            yield file.mistake(("timezone",), f'"{zone}" is not a time zone.', fix)
    if not nearest_language(settings.language, default=""):
        problem = f'Frontdesk has no words of its own in "{settings.language}".'
        fix = f"Its languages are {', '.join(LANGUAGES)}, and regional forms such as es-AR."
        if re.fullmatch(r"[a-z]{2,3}([-_]\w+)*", settings.language):
            file.warnings.append(file.mistake(("language",), f"{problem} It will use English.", fix))
        else:
            yield file.mistake(("language",), problem, fix)
    if (code := settings.currency.code) != "USD":
        from babel.numbers import is_currency

        if not is_currency(code):
            fix = "Use its three-letter code, as in EUR."
            yield file.mistake(("currency", "code"), f'"{code}" is not a currency.', fix)
        elif "per_usd" not in settings.currency.model_fields_set:
            fix = f"Add per_usd, the number of {code} to one US dollar."
            yield file.mistake(("currency",), f"the currency {code} has no exchange rate.", fix)


def _check_providers_and_servers(file: YamlFile, settings: WorkspaceSettings) -> Iterator[Mistake]:
    addresses: dict[KeyPath, str] = {}
    for name, provider in settings.providers.items():
        addresses["providers", name, "base_url"] = provider.base_url
        if provider.api_key_env and not re.fullmatch(r"\w+", provider.api_key_env):
            problem = '"api_key_env" must be the name of a variable, not the key itself.'
            fix = "Put the key in .env, as in GATEWAY_KEY=…, and write GATEWAY_KEY here."
            path = ("providers", name, "api_key_env")
            yield Mistake(file.name, file.find(path).line, problem, fix, path=path)  # No excerpt of a key.
    for name, server in settings.mcp.items():
        if bool(server.command) == bool(server.url):
            problem = f'the MCP server "{name}" needs either "command" or "url", and not both.'
            yield file.mistake(("mcp", name), problem, "Write it as in {command: [python, weather.py]}.")
        if server.url:
            addresses["mcp", name, "url"] = server.url
    for where, address in addresses.items():
        if not re.fullmatch(r"https?://[^\s/]\S*", address, re.IGNORECASE):
            yield file.mistake(
                where, f'"{where[-1]}" is not a web address.', "Start it with http:// or https://."
            )


def _check_links(file: YamlFile, settings: WorkspaceSettings, folder: Path) -> Iterator[Mistake]:
    bases = sorted(path.name for path in folder.glob("knowledge/*") if path.is_dir())
    for base, pattern in settings.links.items():
        # The host is fixed, so that no file's name can choose it.
        if not re.fullmatch(r"https?://[^\s/?#{}]+([/?#]([^\s{}]|\{(path|name|file)\})*)?", pattern):
            problem = f'the link for "{base}" is not a pattern for web addresses.'
            fix = 'Write it as in "https://help.example.com/{path}". It may hold {path}, {name} and {file}.'
            yield file.mistake(("links", base), problem, fix)
        elif base not in bases:
            fix = suggest(base, bases, "Its bases are") or f"Put documents in knowledge/{base}/."
            file.warnings.append(file.mistake(("links", base), f'knowledge/ has no folder "{base}".', fix))


def _logo_problem(folder: Path, logo: str) -> str | None:
    if "://" in logo:
        return "is on another host, and the page loads nothing from one"
    path = (folder / logo).resolve()
    if not path.is_relative_to(folder) or not path.is_file():
        return "is not a file in this workspace"
    if path.stat().st_size > MAX_LOGO_BYTES:
        return "is too large"
    signature = _IMAGE_SIGNATURES.get(path.suffix.lower())
    return (
        None
        if signature and re.match(signature, path.read_bytes(), re.DOTALL)
        else "is not the image that its name says"
    )
