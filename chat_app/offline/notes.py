"""Using the memory tools, and only when plainly asked to."""

from chat_app.models.protocol import Reply
from chat_app.offline.history import Call
from chat_app.offline.lexicon import has_cue
from chat_app.offline.replies import MAX_CHOICES, bulleted
from chat_app.offline.routing.intents import note_in
from chat_app.offline.routing.words import is_question, terms
from chat_app.offline.situation import Decision, Situation

_DONE = {"remember": "offline.remembered", "forget": "offline.forgotten"}


def use_memory(situation: Situation) -> Decision | None:
    """None if the message is not about memory."""
    say, text = situation.say, situation.current.text
    intent, notes = situation.route.intent, situation.facts.notes
    if not situation.has_built_in("remember"):
        return None
    if done := [each for each in situation.current.results if each.tool in _DONE]:
        return Reply("\n\n".join(each.problem or say(_DONE[each.tool], **each.arguments) for each in done))
    buttons, subject = {say("offline.forget_this", note=note): note for note in notes}, note_in(text)
    if text in buttons:
        return [Call("forget", {"note": buttons[text]})]
    # A remark, or "Remember that day?", may not be meant as a note.
    if intent == "remember" and (subject == text or (is_question(text) and not has_cue("wish", text))):
        return Reply(say("offline.shall_remember"), choices=[say("offline.remember_this", note=subject)])
    if intent == "remember" and terms(subject):
        return [Call("remember", {"note": subject})]
    if intent == "forget":
        meant = [note for note in notes if terms(subject) and terms(subject) <= terms(note)]
        if len(meant) == 1 and has_cue("negation", subject) == has_cue("negation", meant[0]):
            return [Call("forget", {"note": meant[0]})]
        choices = [button for button, note in buttons.items() if note in (meant or notes)][-MAX_CHOICES:]
        return Reply(say("offline.which_note" if choices else "offline.no_notes"), choices=choices)
    if intent == "recall":
        return Reply(bulleted(say("offline.notes"), notes) if notes else say("offline.no_notes"))
    return None
