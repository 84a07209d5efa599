"""What a number with no currency or unit is, by the words around it: a name, a count or a price."""

import re
from typing import Literal

from chat_app.text.normalize import fold

Role = Literal["name", "count", "price", "after_a_word"]
"""`after_a_word` may be a name ("take bus 42", "iOS 17.4") or an amount ("send 300", "copay 25")."""

MONEY_WORD = re.compile(
    r"(?:price|cost|fee|fare|amount|balance|charge|refund|salary|deposit|(?:sub)?total|budget|payment|rent"
    r"|precio|cost[oe]|importe|monto|saldo|tarifa|cargo|reembolso|presupuesto|pago|deposito|cuota)[sd]?"
    r"|.*(?:价|金额|费|款|余额|预算|合计|总计).*"
)
"""A noun for a sum of money, in a sentence or in a key."""
IDENTIFIER_WORD = re.compile(
    "ids?|numbers?|num|no|code|zip|zipcode|postcode|pin|phone|ext|extension|ref|reference|sku|isbn|digits"
    "|error|version|year|floor|page|numero|nro|codigo|telefono|interno|piso|planta|pagina|.*号码?"
)
NUMBERED_THING = re.compile(
    "(?:room|suite|apartment|office|locker|table|seat|gate|flight|order|invoice|booking|reservation|ticket|account|step"
    "|section|option|article|clause|habitacion|mesa|asiento|puerta|vuelo|pedido|factura|reserva|poliza|paso"
    "|seccion|opcion|articulo|clausula)(?:e?s)?|.*(?:订单|发票|房间|室|航班)"
)
"""Things that go by a number. Some have a price too."""

_MONEY_VERB = re.compile(
    r"pa(?:y|ys|ying|id)|ow(?:e|es|ed|ing)|sav(?:e|es|ed|ing|ings)|spen[dt]|refunded|billed|credited|worth|due"
    r"|rates?|bill|comes?|cuestan?|sale|vale|(?:pag|ahorr|cobr|abon)[a-z]+|debes?|.*(?:付|省|花|收).*"
)
_DIALS = re.compile(r"call|dial|ring|text|emergenc\w+|llam\w+|mar(?:ca|que)|.*(?:拨|致电|打|热线|电话).*")
_ARTICLES = frozenset({"the", "el", "la", "las", "al", "del"})
_BEFORE_AN_HOUR = frozenset({"at", "by", "until", "till", "before", "after"})
_LINKS = frozenset({"is", "was", "es", "era"})
_GRAMMAR = (_ARTICLES | _BEFORE_AN_HOUR | _LINKS).union(
    """
    a about all also an and approximately are around as be been but can could did do does for from had has
    have i if in instead into it its just least makes me minus my nearly not now of on only or our over
    please plus right s should so still than that then there these they this to under up us we were when which
    while will with would x you your
    aproximadamente cada como con cuando de desde en entre esta hasta hay le lo los mas me menos mi o para
    pero por que se sera seria serian si sin solo son su sus te tiene tu un una unas unos y
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W\d_]+")
_CLAUSE = re.compile(r"(?s:.*(?:[.!?;,]\s|[\n。，；\d]))?(.*)")
_NEXT_WORDS = re.compile(r"\**[ -]?([^\W\d_]+(?:[ -][^\W\d_]+){0,2})")
_PER = re.compile(r"\**\s?(?:/ ?[^\W\d]|(?:per|an?|each|por|cada|la noche)\b|每)")
_STOCK = re.compile(r" (?:in stock|en stock|of (?:them|those|these))")
_MEASURE_WORD = re.compile("[个件本位人名间张次份台只条箱瓶套]")
_CODE_PREFIX = re.compile(
    r"(?:[a-z][_-]?|[#§№] ?|第 ?| '|[*•x]{3} ?|\bn\.?[º°] ?|\b(?:no|nro|ext|ref|tel|apt)\. )\Z"
)
_LAST_DIGITS = re.compile(r"(?:\bend(?:s|ing)(?: in| with)?|\b(?:termina|acaba)\w* en|尾号)\W*\Z")
_REST_OF_A_RANGE = re.compile(r"\A(?: ?- ?| (?:to|or|a|o) |[到至])\d+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_BEFORE_A_YEAR = re.compile(r"\b(?:in|by|since|until|through|en|desde|hasta) \Z")
_HELPLINE = re.compile(r"\**(?: [a-z&]+){0,4} (?:emergency number|(?:help|hot|life)line)")
_HOUR = re.compile(r"(?:[01]?\d|2[0-4])(?:\.[0-5]\d)?")
_WHOLE_OR_VERSION = re.compile(r"\d+(?:\.\d)?")
"""With two decimals, it is more likely a price."""
_LONGEST_QUANTITY = 6


def role_of(number: str, before: str, after: str) -> Role | None:
    """None where the words do not say. `before` and `after` are in lower case."""
    # Both ends of "5 to 7 days" count days.
    before, (after, opens_a_range) = fold(before), _REST_OF_A_RANGE.subn("", fold(after), 1)
    clause = _CLAUSE.fullmatch(before)
    assert clause  # every part of it is optional
    words = _WORD.findall(clause[1])[-6:]
    following = _content_words(after)
    counts = bool(
        any(word.endswith("s") for word in following)
        or _STOCK.match(after)
        or _MEASURE_WORD.match(after.lstrip())
    )
    is_priced = any(MONEY_WORD.fullmatch(word) or _MONEY_VERB.fullmatch(word) for word in words)
    if number.isdigit() and _is_labelled(before, words, after, counts):
        return "name"
    if (_YEAR.fullmatch(number) and _BEFORE_A_YEAR.search(before) and not counts) or _HELPLINE.match(after):
        return "name"
    if following and MONEY_WORD.fullmatch(following[0]) and not counts and following[0] != "total":
        return "price"
    if counts:
        return "count"
    if is_priced or (words and _PER.match(after) and words[-1] in _LINKS):
        # "Total bags: 2" and "pay before 11" have a word for money, but give no price.
        is_small = number.isdigit() and int(number) <= 24
        if not (is_small and words[-1] in _BEFORE_AN_HOUR):
            return None if is_small and not MONEY_WORD.fullmatch(words[-1]) else "price"
    if opens_a_range and not following and number.isdigit() and int(number) <= 24:
        return "name"  # hours, or the ends of a scale
    if _PER.match(after):
        return None
    # The word that it stands straight after, if any.
    last = words[-1] if words and words[-1].isascii() and before.rstrip(" *").endswith(words[-1]) else ""
    if _is_hour(number, last) or (number.isdigit() and _is_year_code_or_phone(number, words)):
        return "name"
    if (
        last
        and not following
        and (last in _ARTICLES or last not in _GRAMMAR)
        and _WHOLE_OR_VERSION.fullmatch(number)
    ):
        return "after_a_word"
    return "count" if following and number.isdigit() else None


def is_content_word(word: str) -> bool:
    return word not in _GRAMMAR and not MONEY_WORD.fullmatch(word)


def _content_words(after: str) -> list[str]:
    """The words that a number would count: those before the next preposition, verb or punctuation."""
    match = _NEXT_WORDS.match(after)
    words: list[str] = []
    for word in re.split("[ -]", match[1]) if match else ():
        if word in _GRAMMAR or not word.isascii():
            break
        words.append(word)
    return words


def _is_labelled(before: str, words: list[str], after: str, counts: bool) -> bool:
    """As in "room 204", "your code is 4471" and "the card ending in 6710"."""
    if _CODE_PREFIX.search(before) or _LAST_DIGITS.search(before):
        return True
    if not words:
        return False
    adjacent = before.rstrip(" *").endswith(words[-1]) and words[-1] not in _LINKS
    label = words[-2] if words[-1] in _LINKS and len(words) > 1 else words[-1].rstrip("是为")
    if IDENTIFIER_WORD.fullmatch(label):
        return adjacent or not counts
    if not NUMBERED_THING.fullmatch(label):
        return False
    # "The price of the room is 120" and "the room is 120 a night" give no room number.
    return adjacent or not (counts or _PER.match(after) or any(map(MONEY_WORD.fullmatch, words)))


def _is_hour(number: str, last_word: str) -> bool:
    # "At 9.45" may be a price, and "a las 9.45" may not.
    return bool(_HOUR.fullmatch(number)) and (
        last_word == "las" or (number.isdigit() and last_word in _BEFORE_AN_HOUR)
    )


def _is_year_code_or_phone(number: str, words: list[str]) -> bool:
    if _YEAR.fullmatch(number) or len(number) > _LONGEST_QUANTITY or (len(number) > 1 and number[0] == "0"):
        return True
    return any(map(_DIALS.fullmatch, words)) and words[-1] not in ("for", "por")
