"""Work on a conversation's files: listing, reading or having each read, searching, and writing a summary."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from chat_app.models.protocol import Reply
from chat_app.offline.history import Call
from chat_app.offline.lexicon import has_cue, without_cues
from chat_app.offline.quotes import gist, paragraphs_of, quote
from chat_app.offline.replies import bulleted
from chat_app.offline.routing.words import is_enquiry, is_negated, is_question, spaced, terms
from chat_app.offline.situation import Decision, Situation
from chat_app.text.normalize import fold

MAX_FILES = 6
_FILE_NAME = re.compile(r"[\w/-]+\.(?:md|txt|csv|json|html?|pdf|docx|xlsx)\b", re.IGNORECASE)


def use_files(situation: Situation) -> Decision | None:
    """None if the message is not about files."""
    current, route, text = situation.current, situation.route, situation.current.text
    names = _FILE_NAME.findall(text)
    plainly = bool(names or current.attachments or (has_cue("files", text) and not route.intent))
    elsewhere = route.intent or any(
        not (part.option.agent and part.option.agent.files) for part in route.parts
    )
    if not situation.has_built_in("list_files") or is_negated(text) or (elsewhere and not plainly):
        return None
    subject = without_cues(_FILE_NAME.sub(" ", fold(text)), "read", "write", "files").replace("\0", " ")
    reads = has_cue("read", text) or bool(current.attachments and not is_question(text))
    writes = (
        situation.has_built_in("write_file")
        and has_cue("write", text)
        and not (is_enquiry(text) or has_cue("negation", text))
    )
    order, _, dictated = text.replace("：", ":").partition(":")
    if writes and names and dictated.strip() and not has_cue("read", order):
        return _write(situation, names[0], dictated.strip(), "")
    if terms(subject) and not reads:
        return _search(situation, subject if plainly else text) if plainly or is_question(text) else None
    if names and not writes:
        return _read(situation, names)
    if not (listed := current.results_of("list_files")):
        return [Call("list_files", {})] if reads or plainly else None
    origins = {each["name"]: each["origin"] for each in listed[0].get("files", [])}
    if not origins or not reads:
        return Reply(
            bulleted(situation.say("offline.files"), list(origins))
            if origins
            else listed[0].problem or situation.say("offline.no_files")
        )

    shared = {name: len(terms(subject) & terms(spaced(PurePath(name).stem))) for name in origins}
    meant = [name for name in names if name in origins and origins[name] != "agent"] or current.attachments
    meant = meant or [name for name in origins if shared[name] == max(1, *shared.values())]
    meant = meant or [name for name in origins if origins[name] == "upload"][-1:]
    asked = [word for word in subject.split() if terms(word) - terms(spaced(" ".join(origins)))]
    if asked and is_enquiry(text):
        return _search(situation, " ".join(asked), meant)
    findings = _read(situation, meant or [name for name in origins if origins[name] != "agent"])
    if isinstance(findings, list) or not writes:
        return findings
    heading = f"# {situation.say('offline.summary_title')}\n\n{situation.say('offline.summary_note')}"
    name = next((name for name in reversed(names) if name not in meant), "summary.md")
    return _write(situation, name, f"{heading}\n\n{findings.text}\n", findings.text)


def _read(situation: Situation, names: Sequence[str]) -> Decision:
    """Several files go to a specialist each, where one can read them, so that none fills this context."""
    readers = [option for option in situation.of_kind("specialist") if option.agent and option.agent.files]
    calls = [Call("read_file", {"name": name}) for name in names[:MAX_FILES]]
    if len(names) > 1 and readers:
        calls = [
            Call(readers[0].name, {"question": situation.say("offline.read_this", **each.arguments)})
            for each in calls
        ]
    if calls and not situation.current.results_of(calls[0].tool):
        return calls
    results = situation.current.results_of(calls[0].tool) if calls else []
    found = [
        each.problem or each.get("answer") or bulleted("", gist(each.get("text"))) or each.get("text")[:400]
        for each in results
    ]
    titled = [f"**{name}**\n\n{text}" for name, text in zip(names, found, strict=False)]
    return Reply("\n\n".join(titled if titled[1:] else found) or situation.say("offline.no_files"))


def _search(situation: Situation, query: str, within: Sequence[str] = ()) -> Decision | None:
    if not (searched := situation.current.results_of("search_files")):
        return [Call("search_files", {"query": " ".join(query.split())})]
    matches = [each for each in searched[0].get("matches", []) if not within or each["name"] in within]
    passages = [
        {**each, "cite": match["name"], "title": spaced(match["name"])}
        for match in matches
        for each in paragraphs_of(match["text"])
    ]
    if (found := quote(query, passages)) and found.is_sure:
        return Reply(f"{found.text} ({found.cite})")
    cited = [f"{each['text']} ({each['cite']})" for each in passages]
    closest = max(cited, key=lambda text: len(terms(query) & terms(spaced(text))), default="")
    if found or len(terms(query) & terms(spaced(closest))) > max(1, len(terms(query)) / 2):
        text = f"{found.text} ({found.cite})" if found else closest
        return Reply(situation.say("offline.closest", text=text), needs_real_model=True)
    return None


def _write(situation: Situation, name: str, content: str, shown: str) -> Decision:
    if not (written := situation.current.results_of("write_file")):
        return [Call("write_file", {"name": name, "content": content})]
    return Reply(f"{shown}\n\n{written[0].problem or situation.say('offline.written', name=name)}".strip())
