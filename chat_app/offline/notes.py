"""Using the memory tools, and only when plainly asked to."""

from chat_app.offline.history import Answer, Call
from chat_app.offline.lexicon import has_cue
from chat_app.offline.routing.intents import note_in
from chat_app.offline.routing.words import closest, terms
from chat_app.offline.situation import Decision, Situation

_DONE = {"remember": "offline.remembered", "forget": "offline.forgotten"}


def use_memory(situation: Situation) -> Decision | None:
    """None if the message is not about memory."""
    current, intent, notes = situation.current, situation.route.intent, situation.facts.notes
    if not situation.has_built_in("remember"):
        return None
    if done := [each for each in current.results if each.tool in _DONE]:
        lines = (
            each.problem or situation.say(_DONE[each.tool], note=each.arguments["note"]) for each in done
        )
        return Answer("\n\n".join(lines))
    buttons = {situation.say("offline.forget_this", note=note): note for note in notes}
    if current.text in buttons:
        return [Call("forget", {"note": buttons[current.text]})]
    subject = note_in(current.text)
    if intent == "remember" and terms(subject):
        # Without "remember that", the words may be a remark, so the person confirms with a button.
        if subject == current.text:
            return Answer(
                situation.say("offline.shall_remember"),
                [situation.say("offline.remember_this", note=subject)],
            )
        return [Call("remember", {"note": subject})]
    if intent == "forget":
        meant = [note for note in notes if terms(subject) and terms(subject) <= terms(note)]
        if (
            has_cue("everything", subject)
            and not has_cue("negation", subject)
            and len(terms(subject)) < 2
            and notes
        ):
            return [Call("forget", {"note": note}) for note in notes]
        if len(meant) == 1 and has_cue("negation", subject) == has_cue("negation", meant[0]):
            return [Call("forget", {"note": meant[0]})]
        likely = closest(subject, notes) or notes
        choices = [button for button, note in buttons.items() if note in likely][-8:]
        return Answer(situation.say("offline.which_note" if choices else "offline.no_notes"), choices)
    if intent != "recall":
        return None
    lines = (f"\n- {note}" for note in notes)
    return Answer(
        f"{situation.say('offline.notes')}\n{''.join(lines)}" if notes else situation.say("offline.no_notes")
    )
