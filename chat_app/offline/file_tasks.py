"""Work on a conversation's files: listing, reading or having each read, searching, and writing a summary."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from chat_app.offline.history import Answer, Call, Result
from chat_app.offline.options import Option
from chat_app.offline.quotes import gist, paragraphs_of, quote
from chat_app.offline.router import CLEAR_MATCH
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.small_talk import is_small_talk
from chat_app.offline.words import WORD, has_cue, is_question, pattern, spaced, stems
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold

MAX_FILES = 6
_FILE_NAME = re.compile(r"[\w/-]+\.(?:md|txt|csv|json|html?|pdf|docx|xlsx)\b", re.IGNORECASE)
_DICTATED = re.compile(r'(?::|：|\bsaying\b|\bque diga\b)\s*(.+)|["“«](.+)["”»]')


def use_files(situation: Situation) -> Decision | None:
    """None if the message is not about files."""
    current, language = situation.current, situation.language
    text = current.text
    if not situation.has_built_in("list_files") or (is_small_talk(text) and not current.attachments):
        return None
    may_write = situation.has_built_in("write_file") and has_cue("write", text)
    names = _FILE_NAME.findall(text)
    if may_write and (dictated := _DICTATED.search(text)) and not has_cue("read", text[: dictated.start()]):
        return _write(situation, names[0] if names else "note.md", dictated[1] or dictated[2], "")
    reads = has_cue("read", text) or bool(current.attachments and not is_question(text))
    about_files = bool(names or current.attachments or has_cue("files", text))
    best = situation.router.best(text, CLEAR_MATCH if reads else None)
    if best and not about_files and not (best.agent and best.agent.files):
        return None
    if not (reads or about_files):
        return _search(situation) if is_question(text) else None
    if not (listed := current.results_of("list_files")):
        if situation.consulted and names and not may_write:
            return _read(situation, names)
        return [Call("list_files", {})]
    files = listed[0].get("files", [])
    if not files:
        return Answer(listed[0].problem or t("offline.no_files", language))
    meant = _files_referred_to(text, current.attachments, files)
    if not (reads or meant or may_write):
        if has_cue("files", text) and len(_subject(text)) < 2:
            return Answer(
                "\n".join([t("offline.files", language) + "\n", *(f"- {f['name']}" for f in files)])
            )
        return _search(situation)
    if not (meant or names) and has_cue("open_question", text) and _subject(text):
        return _search(situation)
    if names and not meant and not may_write:
        return _read(situation, names)
    findings = _read(situation, meant or [file["name"] for file in files if file["origin"] != "agent"])
    if isinstance(findings, Answer) and may_write:
        title = t("offline.summary_title", language)
        content = f"# {title}\n\n{t('offline.summary_note', language)}\n\n{findings.text}\n"
        name = next((name for name in reversed(names) if name not in meant), "summary.md")
        return _write(situation, name, content, findings.text)
    return findings


def _subject(text: str) -> list[str]:
    """The words that say what is wanted from the files, rather than what to do with them."""
    rest = _FILE_NAME.sub(" ", fold(text))
    for cue in ("read", "write", "files"):
        rest = pattern("cues", cue).sub(" ", rest)
    return [word for word in WORD.findall(rest) if stems(word)]


def _files_referred_to(text: str, attachments: Sequence[str], files: Sequence[dict[str, str]]) -> list[str]:
    if named := [file["name"] for file in files if fold(PurePath(file["name"]).name) in fold(text)]:
        return named
    if attachments:
        return list(attachments)
    said = set(stems(" ".join(_subject(text))))
    shared = {
        file["name"]: len(said & set(stems(spaced(str(PurePath(file["name"]).with_suffix(""))))))
        for file in files
    }
    if not any(shared.values()):
        return [file["name"] for file in files if file["origin"] == "upload" and has_cue("read", text)][-1:]
    return [name for name, count in shared.items() if count == max(shared.values())]


def _reader(situation: Situation) -> Option | None:
    specialists = situation.router.menu.of_kind("specialist")
    return next((option for option in specialists if option.agent and option.agent.files), None)


def _read(situation: Situation, names: Sequence[str]) -> Decision:
    """Several files go to a specialist each, where one can read them, so that none fills this context."""
    current, language, names = situation.current, situation.language, names[:MAX_FILES]
    if len(names) > 1 and (reader := _reader(situation)):
        questions = [t("offline.read_this", language, name=name) for name in names]
        calls = [Call(reader.name, {"question": question}) for question in questions]
    else:
        calls = [Call("read_file", {"name": name}) for name in names]
    if not calls:
        return Answer(t("offline.no_files", language))
    if not (results := current.results_of(calls[0].tool)):
        return calls
    found = [_finding(result, current.text) for result in results]
    if len(found) == 1:
        return Answer(found[0])
    return Answer("\n\n".join(f"**{name}**\n\n{text}" for name, text in zip(names, found, strict=False)))


def _finding(result: Result, question: str) -> str:
    if result.code or result.tool != "read_file":
        return result.problem or str(result.get("answer"))
    text, own_name = result.get("text", ""), stems(spaced(result.arguments["name"]))
    subject = " ".join(word for word in _subject(question) if not set(stems(word)) <= set(own_name))
    if subject and is_question(question) and (found := quote(subject, paragraphs_of(text))):
        return found.text
    return "\n".join(f"- {sentence}" for sentence in gist(text)) or text[:400] or "…"


def _search(situation: Situation) -> Decision | None:
    current = situation.current
    if not (searched := current.results_of("search_files")):
        return [Call("search_files", {"query": current.text})]
    passages = [
        {**paragraph, "cite": match["name"]}
        for match in searched[0].get("matches", [])
        for paragraph in paragraphs_of(match["text"])
    ]
    found = quote(current.text, passages)
    return Answer(f"{found.text} ({found.cite})") if found else None


def _write(situation: Situation, name: str, content: str, shown: str) -> Decision:
    if not (written := situation.current.results_of("write_file")):
        return [Call("write_file", {"name": name, "content": content})]
    outcome = written[0].problem or t("offline.written", situation.language, name=name)
    return Answer(f"{shown}\n\n{outcome}".strip())
