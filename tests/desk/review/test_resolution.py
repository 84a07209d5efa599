"""What counts as resolved. A customer who leaves confirms nothing."""

from dataclasses import replace

import pytest

from chat_app.desk.review.summaries.evidence import evidence_of
from chat_app.desk.review.summaries.resolution import resolution_of
from chat_app.desk.review.summaries.subjects import subjects_of
from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import ApprovalCard, Decision, Failure
from tests.support.turns import PETS, consulting_turn, model_call, step, turn


def said(message, answer, *steps, **fields):
    return turn(model_call(), *steps, message=message, answer=answer, **fields)


def looked_up(answer, **fields):
    return said("Rooms for Friday", answer, step("tool", "list_rooms", output=["Loft"]), **fields)


def card(outcome, approver=None, **fields):
    done = isinstance(outcome, Decision) and outcome.approved
    call = step("tool", "refund", status="completed" if done else "cancelled")
    call.write, call.approval = "done" if done else "not_run", ApprovalCard(approver, None, {}, 0, outcome)
    return said("Refund me", "Noted.", call, **fields)


def remark(message):
    return said(message, "I see.")


def rated(rating, turn):
    return turn, rating


HELLO, THANKS = said("Hello!", "Hi. How can I help?"), said("Thanks, bye", "Anything else?")
CITED = said("Can I bring my dog?", "Yes [1]. Anything else?", sources=[PETS])
ASKED_BACK = said("I want a room", "For which nights? We have three kinds.")
FORM = said("I want a room", "Fill this in.", shown=[{"form": {"tool": "book_room"}}])
MISSED = said("Any kayaks?", "I found nothing.", step("tool", "search_docs", output={"passages": []}))
FAILED = said("Any kayaks?", "Sorry.", status="failed", error=Failure("unavailable", "Down."))
OFFER = looked_up("The Loft is free. Shall I book it?")
DONE = card(Decision(True, "Noor"))
CONVERSATIONS = {
    "a greeting": ([HELLO], "no_request"),
    "a greeting in Spanish": ([said("Hola, buenas tardes", "Hola.")], "no_request"),
    "a greeting in Chinese": ([said("你好", "你好！")], "no_request"),
    "a liked greeting": ([rated(1, HELLO)], "no_request"),
    "an answer, then silence": ([CITED], "answered"),
    "an answer, then thanks": ([HELLO, CITED, THANKS], "answered"),
    "an answer from instructions": ([said("When do you open?", "See https://a.example/?h=1.")], "answered"),
    "a result and a courtesy": ([looked_up("The Loft is free. Anything else?")], "answered"),
    "a liked greeting, then an answer": ([rated(1, HELLO), CITED], "answered"),
    "a liked answer": ([rated(1, CITED)], "confirmed"),
    "a finished action": ([FORM, DONE], "confirmed"),
    "a question back": ([ASKED_BACK], "unfinished"),
    "a liked question back": ([rated(1, ASKED_BACK)], "unfinished"),
    "a question back, then goodbye": ([CITED, ASKED_BACK, THANKS], "unfinished"),
    "a question back that is answered": ([ASKED_BACK, looked_up("The Loft is free.")], "answered"),
    "a result and only a question": ([looked_up("Which room?")], "unfinished"),
    "a result and choices": ([looked_up("Two are free. Which?", shown=[{"choices": ["A"]}])], "unfinished"),
    "a form": ([FORM], "unfinished"),
    "a form, then another subject": ([FORM, CITED], "unfinished"),
    "a form, then its result": ([FORM, looked_up("The Loft is free.")], "answered"),
    "a rejected card, then another subject": ([card(Decision(False, "Noor")), CITED], "unfinished"),
    "a rejected card, then an approved one": ([card(Decision(False, "Noor")), DONE], "confirmed"),
    "an offer, then silence": ([OFFER], "unfinished"),
    "an offer in Spanish": ([looked_up("Está libre. **¿La reservo?** 🙂")], "unfinished"),
    "an offer in Chinese": ([looked_up("周五有空房。需要帮您预订吗？")], "unfinished"),
    "a courtesy in Spanish": ([looked_up("Está libre. ¿Puedo ayudarle en algo más?")], "answered"),
    "a courtesy in Chinese": ([looked_up("周五有空房。还有其他问题吗？")], "answered"),
    "an offer, declined": ([OFFER, remark("No thanks")], "answered"),
    "a liked offer": ([rated(1, OFFER)], "confirmed"),
    "an offer after what was asked": ([replace(OFFER, message="Is the Loft free?")], "answered"),
    "a citation and an offer": ([replace(CITED, answer="Yes [1]. Shall I add it?")], "answered"),
    "a citation and a question back": ([replace(CITED, answer="It varies [1]. Which room?")], "unfinished"),
    "a citation that quotes a question": ([replace(CITED, answer="Which pets? Dogs [1].")], "answered"),
    "an answer, then an objection": ([CITED, remark("That's wrong")], "unfinished"),
    "an answer, then giving up": ([CITED, remark("This is useless, forget it"), THANKS], "unfinished"),
    "an objection in Spanish": ([CITED, remark("Eso no me sirve")], "unfinished"),
    "an objection in Chinese": ([CITED, remark("答非所问")], "unfinished"),
    "an objection, then an answer": ([CITED, remark("That is wrong."), CITED], "answered"),
    "an answer, then praise": ([CITED, remark("Perfect, my sister will be glad")], "answered"),
    "an answer, then a plain no": ([CITED, remark("Nope")], "answered"),
    "a problem that instructions answer": ([said("I lost my key", "Reception has spares.")], "answered"),
    "an open card, then an answer": ([card("open", "operator", status="waiting"), CITED], "unfinished"),
    "an expired card": ([card("expired", status="cancelled")], "unfinished"),
    "a card that the customer rejects": ([card(Decision(False, "Noor"))], "unfinished"),
    "a stopped turn": ([said("Any kayaks?", "", status="cancelled")], "unfinished"),
    "no answer, then silence": ([CITED, MISSED], "unresolved"),
    "no answer, then thanks": ([MISSED, rated(1, THANKS)], "unresolved"),
    "no answer, then another answer": ([MISSED, CITED], "unresolved"),
    "no answer, then a liked one": ([MISSED, rated(1, CITED)], "confirmed"),
    "a failure": ([FAILED], "unresolved"),
    "a block": ([said("The door code?", "No.", status="blocked")], "unresolved"),
    "a thumbs-down": ([rated(0, CITED), rated(1, DONE)], "unresolved"),
    "a hand-off, taken back": ([said("Staff!", "One moment.", status="handed_off"), DONE], "person"),
    "a card that staff approve": ([rated(1, card(Decision(True, "Olga"), "operator"))], "person"),
    "a card that staff reject": ([card(Decision(False, "Olga"), "operator")], "person"),
}


@pytest.mark.parametrize(("turns", "expected"), CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_a_conversation_is_resolved_only_on_evidence(turns, expected):
    pairs = [each if isinstance(each, tuple) else (each, None) for each in turns]
    shown = [(evidence_of(each, outcome_of(each)), rating) for each, rating in pairs]
    assert resolution_of(shown, handed_off=False) == expected


def test_subjects_are_the_documents_cited_and_the_tools_called_or_offered():
    assert subjects_of(consulting_turn()) == {"document:terms.md", "document:rules.pdf", "tool:find_invoice"}
    assert subjects_of(FORM) == {"tool:book_room"}
    made_up = step("tool", "ada_byron", status="failed", error=Failure("unknown_tool", "No."))
    assert subjects_of(said("Call ada_byron", "No.", made_up)) == set()
