"""Using the memory tools: saving, reciting and forgetting notes about a person."""

from chat_app.abilities.memory import notes_in
from chat_app.offline.history import Answer, Call
from chat_app.offline.similarity import covered
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.words import has_cue, ideas, is_question, pattern, terms
from chat_app.text.catalogue import t
from chat_app.text.numbers import fold_in_place


def use_memory(situation: Situation) -> Decision | None:
    """None if the message is not about memory."""
    if not situation.has_built_in("remember"):
        return None
    current, language = situation.current, situation.language
    if done := [*current.results_of("remember"), *current.results_of("forget")]:
        key = "offline.remembered" if done[0].tool == "remember" else "offline.forgotten"
        return Answer("\n\n".join(r.problem or t(key, language, note=r.arguments["note"]) for r in done))
    text, notes = current.text, notes_in(situation.instructions)
    if has_cue("recall", text) and not has_cue("forget", text):
        return _recite(notes, language)
    if note := _after("remember", text):
        return [Call("remember", {"note": note})]
    if subject := _after("forget", text):
        meant = notes if has_cue("everything", subject) else _about(subject, notes)
        return [Call("forget", {"note": note}) for note in meant] or _recite([], language)
    if situation.router.best(text):
        return None
    if not is_question(text):
        return [Call("remember", {"note": text})] if has_cue("preference", text) else None
    return _recite(known, language) if (known := _about(text, notes)) else None


def _after(cue: str, text: str) -> str | None:
    """What follows the cue, where the message opens with it."""
    match = pattern("cues", cue).search(fold_in_place(text))
    return text[match.end() :].strip(" ,:，：?") if match and match.start() < 20 else None


def _about(text: str, notes: list[str]) -> list[str]:
    shares = {note: covered(ideas(text), terms(note)) for note in notes}
    return [note for note in notes if shares[note] == max(shares.values()) >= 0.3]


def _recite(notes: list[str], language: str) -> Answer:
    if not notes:
        return Answer(t("offline.no_notes", language))
    return Answer("\n".join([t("offline.notes", language) + "\n", *(f"- {note}" for note in notes)]))
