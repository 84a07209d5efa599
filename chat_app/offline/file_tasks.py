"""Work on a conversation's files: listing, reading or having each read, searching, and writing a summary."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from chat_app.offline.history import Answer, Call, Result
from chat_app.offline.lexicon import has_cue, without_cues
from chat_app.offline.quotes import gist, paragraphs_of, quote
from chat_app.offline.routing.words import is_enquiry, is_negated, is_question, spaced, terms, words_of
from chat_app.offline.situation import Decision, Situation
from chat_app.text.normalize import fold

MAX_FILES = 6
_FILE_NAME = re.compile(r"[\w/-]+\.(?:md|txt|csv|json|html?|pdf|docx|xlsx)\b", re.IGNORECASE)
_DICTATED = re.compile(r"[:：]\s*(.+)")


def use_files(situation: Situation) -> Decision | None:
    """None if the message is not about files."""
    current, route, text = situation.current, situation.route, situation.current.text
    names = _FILE_NAME.findall(text)
    if not situation.has_built_in("list_files") or (route.intent and not (current.attachments or names)):
        return None
    writes = (
        situation.has_built_in("write_file")
        and has_cue("write", text)
        and not (is_enquiry(text) or has_cue("negation", text))
    )
    if (
        writes
        and names
        and (dictated := _DICTATED.search(text))
        and not has_cue("read", text[: dictated.start()])
    ):
        return _write(situation, names[0], dictated[1], "")
    reads = has_cue("read", text) or bool(current.attachments and not is_question(text))
    about_files = bool(names or current.attachments or has_cue("files", text))
    elsewhere = [part for part in route.parts if not (part.option.agent and part.option.agent.files)]
    if is_negated(text) or (elsewhere and not about_files and (route.clear or not reads)):
        return None
    if not (reads or about_files):
        return _search(situation) if is_question(text) else None
    if situation.facts.consulted and names and not writes:
        return _read(situation, names)
    if not (listed := current.results_of("list_files")):
        return [Call("list_files", {})]
    if not (files := listed[0].get("files", [])):
        return Answer(listed[0].problem or situation.say("offline.no_files"))
    meant = _files_meant(text, current.attachments, files)
    if not (meant or names or writes):
        if not reads and len(terms(_subject(text))) < 2:
            return Answer(
                "\n".join([situation.say("offline.files") + "\n", *(f"- {each['name']}" for each in files)])
            )
        if not reads or (is_enquiry(text) and _subject(text)):
            return _search(situation)
    everything = [each["name"] for each in files if each["origin"] != "agent"]
    findings = _read(situation, meant or (everything if writes else names or everything))
    if isinstance(findings, list) or not (writes and reads):
        return findings
    heading = f"# {situation.say('offline.summary_title')}\n\n{situation.say('offline.summary_note')}"
    content = f"{heading}\n\n{findings.text}\n"
    return _write(
        situation,
        next((name for name in names[::-1] if name not in meant), "summary.md"),
        content,
        findings.text,
    )


def _subject(text: str) -> str:
    """The words that say what is wanted from the files, rather than what to do with them."""
    rest = without_cues(_FILE_NAME.sub(" ", fold(text)), "read", "write", "files")
    return " ".join(word for word in words_of(rest) if terms(word))


def _files_meant(text: str, attachments: Sequence[str], files: Sequence[dict[str, str]]) -> list[str]:
    if named := [each["name"] for each in files if fold(PurePath(each["name"]).name) in fold(text)] or list(
        attachments
    ):
        return named
    shared = {
        each["name"]: len(terms(_subject(text)) & terms(spaced(PurePath(each["name"]).stem)))
        for each in files
    }
    if not any(shared.values()):
        return [each["name"] for each in files if each["origin"] == "upload" and has_cue("read", text)][-1:]
    return [name for name, count in shared.items() if count == max(shared.values())]


def _read(situation: Situation, names: Sequence[str]) -> Decision:
    """Several files go to a specialist each, where one can read them, so that none fills this context."""
    names = names[:MAX_FILES]
    readers = [option for option in situation.of_kind("specialist") if option.agent and option.agent.files]
    if len(names) > 1 and readers:
        calls = [
            Call(readers[0].name, {"question": situation.say("offline.read_this", name=name)})
            for name in names
        ]
    else:
        calls = [Call("read_file", {"name": name}) for name in names]
    if not calls:
        return Answer(situation.say("offline.no_files"))
    if not (results := situation.current.results_of(calls[0].tool)):
        return calls
    found = [_finding(result, situation.current.text) for result in results]
    titled = (f"**{name}**\n\n{text}" for name, text in zip(names, found, strict=False))
    return Answer("\n\n".join(titled) if found[1:] else found[0])


def _finding(result: Result, question: str) -> str:
    if result.code or result.tool != "read_file":
        return result.problem or str(result.get("answer"))
    text, own_name = result.get("text", ""), terms(spaced(result.arguments["name"]))
    subject = " ".join(word for word in _subject(question).split() if not terms(word) <= own_name)
    if subject and is_question(question) and (found := quote(subject, paragraphs_of(text))):
        return found.text
    return "\n".join(f"- {sentence}" for sentence in gist(text)) or text[:400] or "…"


def _search(situation: Situation) -> Decision | None:
    current = situation.current
    if not (searched := current.results_of("search_files")):
        return [Call("search_files", {"query": current.text})]
    matches = searched[0].get("matches", [])
    passages = [{**each, "cite": match["name"]} for match in matches for each in paragraphs_of(match["text"])]
    if found := quote(current.text, passages):
        return Answer(f"{found.text} ({found.cite})")
    if passages and len(terms(current.text) & terms(passages[0]["text"])) > 1:
        return Answer(situation.say("offline.closest", text=f"{passages[0]['text']} ({passages[0]['cite']})"))
    return None


def _write(situation: Situation, name: str, content: str, shown: str) -> Decision:
    if not (written := situation.current.results_of("write_file")):
        return [Call("write_file", {"name": name, "content": content})]
    return Answer(f"{shown}\n\n{written[0].problem or situation.say('offline.written', name=name)}".strip())
