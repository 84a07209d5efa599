"""Recognises a request for a person. A hand-off is hard to undo, so a mention of one is not enough."""

import re

from chat_app.offline.routing.words import clause_spans, is_negated, is_value, subjects, words_of

_STAFF = re.compile(
    r"\b(?:humans?|(?:a|real|live|actual|the) (?:life )?person(?! \w+ing)|operator|agent|rep|representative"
    r"|manager|management|supervisor|boss|owner|employee|receptionist|staff|in charge|anyone real"
    r"|customer (?:service|support|care)|humano|una persona|persona real|operadora?|agente"
    r"|asesora?|representante|gerente|encargad[oa]|atencion al cliente)\b"
)
_ANYONE = re.compile(
    r"\b(?:(?:some|any)(?:one|body)|colleague|reception|front desk|alguien"
    r"|(?:the|your) (?:\w+ )?(?:team|desk|department|office))\b"
)
_CONTACT = re.compile(
    r"\b(?:(?:speak|talk|chat|connect|transfer|switch|(?:re)?direct|forward|contact|reach|call|phon|ring|deal"
    r"|discuss|complain|communicat|pass|hand)(?:e|r?ing)?|be \w+ed|put me|get me|get hold|line"
    r"|(?:pas|comuni|deriv|transf|pon)\w+ (?:con|a))\b"
)
_MANNER = subjects(
    "real live actual being member duty prefer rather wanna demand chance assistance mind urgently asap"
    " pls u bot robot prefiero ahi"
)
_TOPIC = re.compile(r" (?:about|who|regarding|sobre) .*| (?:from|at) the [a-z]+")
_ABOUT = re.compile(r"(?:\b(?:about|regarding|sobre|acerca de) |关于)(.+)")
_NOT_ASKING = re.compile(
    r"^(?:wh\w+|how many|the \w+ (?:is|are)|(?:a person|una persona)$)"  # The last may say for how many.
    r"|\b(?:my|our|mi|for(?! me)|per|para|was|were|will|ll|already|you an?|(?<!d )like|you re|are you"
    r"|is (?:this|it|that)|am i|i a?m|soy|thanks? to|should|do i|eres|sos|es usted|hablo|estoy)\b"
)
_PLAIN_REQUEST = re.compile(
    # These ask for someone on the other side, whoever that is.
    r"(?<!ll )(?<!will )\b(?:speak|talk|chat|a word|in touch|hablar|comunicarme) (?:\w+ly )?(?:to|with|con)\b"
    r"(?! (?:my|our|other|him|her|me|you|mis?|vos|usted)\b)"
    r"|\btransfer(?:red| me| us)(?:$| to (?!the|an?\b|my))|\bput (?:me |us )?thr(?:ough|u)\b|\bcall me back\b"
    r"|^(?:\w+ ){1,2}team please$|\bescalate\b"
    r"|\b(?:make|file|lodge|have) an? (?:\w+ )?complaint|\buna queja|\bque me (?:llame|atienda|contacte)"
    r"|\b(?:me (?:pasas|comunica\w?)|(?:pas|comuni|deriv|pon)\w+me) con\b(?! mis?\b)"
    r"|转接|投诉|[跟和找]个?人.{0,3}[说聊]"
    r"|(?:^(?=.{2,4}$)|(?:[找叫要转让]|请(?!问)|联系|有没有|想[和跟]).{0,3})"
    r"(?:人工|真人|客服|工作人员|经理|负责人|店员|店长)(?!电话|费|智能)"
)


def is_request_for_a_person(clause: str) -> bool:
    said = " ".join(words_of(clause))
    return not is_negated(clause) and bool(_PLAIN_REQUEST.search(said) or _is_only_about_staff(said))


def asks_for_a_person(text: str) -> bool:
    return any(is_request_for_a_person(text[start:end]) for start, end in clause_spans(text))


def subjects_to_discuss(text: str) -> frozenset[str]:
    """What a request for a person says that it is about, as in "a manager, about my bill"."""
    topic = _ABOUT.search(" ".join(words_of(text)))
    return subjects(topic[1]) if topic else frozenset()


def subjects_besides_a_person(text: str) -> frozenset[str]:
    """What else a message that asks for a person is about. Empty for a bare request."""
    clauses = (text[start:end] for start, end in clause_spans(text))
    said = " ".join(word for each in clauses if not is_request_for_a_person(each) for word in words_of(each))
    return _subjects_besides_staff(said) | subjects_to_discuss(text)


def _subjects_besides_staff(said: str) -> frozenset[str]:
    return subjects(_CONTACT.sub("", _ANYONE.sub("", _STAFF.sub("", said)))) - _MANNER


def _is_only_about_staff(said: str) -> bool:
    """Whether it names staff, or contact with anyone, and has no other subject."""
    said = _TOPIC.sub("", said)
    if _NOT_ASKING.search(said) or any(is_value(word) for word in said.split() if word != "una"):
        return False
    if not (_STAFF.search(said) or (_ANYONE.search(said) and _CONTACT.search(said))):
        return False
    return not _subjects_besides_staff(said)
