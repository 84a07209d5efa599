"""Whether a bare number in brackets is a citation, judged by its place in the sentence.

A citation follows a claim, and the sentence is whole without it. A bracket that the sentence needs ("option
[3]", "[6, 12] packs", `items[3]`) is text. Where grammar does not tell, the passage's wording decides. The
word lists are for English, Spanish and Chinese; in other languages, punctuation and wording decide alone.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from chat_app.engine.steps import Source
from chat_app.text.citation_marks import SOURCE_WORDS
from chat_app.text.normalize import fold

_HAN = "\u2e80-\u9fff"
_FUNCTION_WORDS = {
    "en": "the a an of in into on at to from with for by as between than and or is are was were be",
    "es": "el la los las un una de del al en con para por entre y o es son seria",
}
"""A claim seldom ends in one of these, and an amount is seldom followed by one."""
_FUNCTION = frozenset(" ".join(_FUNCTION_WORDS.values()).split())
_OPENS_A_CLAUSE = (
    r"(?:and|but|while|whereas|so|(?:al)?though|because|unless|which|y|pero|aunque|porque|mientras)\b"
    r"|但|并且|而且|不过"
)

_CODE_BEFORE = re.compile(r"(?:[=\[{<\\/#]|(?<!\d)\+|->|=>) ?\Z|\]\Z|(?<![\w.!?])[\"'“‘«]\Z")
_INSIDE_A_CALL = re.compile(r"[A-Za-z_]\([^()\n]*\Z")
_CODE_AFTER = re.compile(r"[(\[\]}]|\.[a-z_]| ?[=+]| [<>] ")
_IDENTIFIER = re.compile(r"(?:_\w*|[a-z][A-Z]\w*|[a-z]\.[a-z]\w*|\b[a-z]|\w\([^()\n]*\))\Z")
_JOINED_TO_A_WORD = re.compile(r"[a-z]\d*\Z")
_POINTS_TO_A_SOURCE = re.compile(
    rf"(?:(?<![a-z])(?:{SOURCE_WORDS}|according to|see|per|segun|vease|根据|参见)"
    r"|\b(?:stated|described|noted|shown|mentioned) in)[:* ]*\Z"
    rf"|(?<![a-z])(?:{SOURCE_WORDS})(?![a-z])[^:.]{{0,20}}:[* ]*\Z"
)
_AFTER_A_SENTENCE = re.compile(r"[.!?。][\"'”’»*_)]* ?\Z")
_ENDS_A_CLAUSE = re.compile(rf"[*_]* *(?:\Z|[\n,;:!?()|。、—–]|\.(?!\w)|- |{_OPENS_A_CLAUSE})")
# "Option [3]" and "free wine [3]" differ in nothing but the word, so these two lists cannot be derived.
_TAKES_A_NUMBER = re.compile(
    r"(?:\b(?:press|choose|select|pick|enter|dial|tap|click|use|have|has|returns?|outputs?|no\."
    r"|puls[ae]|presion[ae]|marque|marca|elija|elige|seleccion[ae]|oprim[ae]|escrib[ae])"
    r"|[是为有和或按选第拨]|选择|输入|回复|拨打|返回)[* ]*\Z"
)
_NAMED_BY_NUMBER = re.compile(
    r"(?:\b(?:option|choice|step|item|number|button|key|index|element|table|figure|menu|line|row|column"
    r"|position|slot|field|box|tab|page|level|channel|extension|gate|door|room|floor|plan|size|type|version"
    r"|range|interval|list|array|vector|matrix|value|reply|bus|platform|route|age"
    r"|opcion|paso|numero|boton|tecla|indice|elemento|tabla|figura|puerta|piso|linea|fila|columna|casilla"
    r"|pagina|nivel|talla|rango|intervalo|lista|valor)(?P<plural>e?s)?|选项|步骤|按钮|按键|编号|分机)[* ]*\Z"
)
_DESCRIBED = re.compile(
    r"(?:\b(?:(?:the|el|la|los|las)(?: [\w-]+){1,2}"
    r"|(?:an?|your|per|each|any|una?|su|cada)(?: [\w-]+){0,2}) |的)\Z"
)
_LABEL = r"[*_]*[A-ZÁÉÍÓÚ][\w-]*(?: [A-Z][\w-]*)?[*_]* "
_LABEL_BEFORE = re.compile(rf"(?:\A|[\n.:]|(?P<later>\d\][,;](?: and| or| y| o)?)) *(?P<word>{_LABEL})\Z")
_LABEL_AFTER = re.compile(rf"[,;] {_LABEL}\[\d")
_CLAIM_START = re.compile(r"[.!?;]\s|[。！？；\n]|\d[\]】]")
_WORDS = re.compile(rf"[^\W\d_{_HAN}]+|\d+|(?=([{_HAN}]{{2}}))")
_ENDING_CHARACTERS = 16


def is_code(before: str, after: str) -> bool:
    """Whether brackets here are an operand, an index or a Markdown link."""
    return bool(
        _CODE_BEFORE.search(before[-4:]) or _INSIDE_A_CALL.search(before[-60:]) or _CODE_AFTER.match(after)
    )


def is_joined(before: str) -> bool:
    """Whether brackets here touch a word, as an index does, and as some models' citations all do."""
    return bool(_JOINED_TO_A_WORD.search(fold(before[-8:])))


def is_citation(
    before: str, after: str, passages: Sequence[Source], *, is_list: bool = False, joins: bool = False
) -> bool:
    """`is_list`: one pair of brackets holds several numbers, as a list of sizes or a range of nights does.

    `joins`: the answer has already joined a citation to a word.
    """
    if is_code(before, after) or _IDENTIFIER.search(before[-40:]):
        return False
    claim, last = fold(_CLAIM_START.split(before)[-1]), fold(before[-50:])
    ends = bool(_ENDS_A_CLAUSE.match(fold(after)))
    if _POINTS_TO_A_SOURCE.search(last):
        return True
    if _TAKES_A_NUMBER.search(last):
        return ends and _ends_as(last, passages)
    if _ends_in_a_function_word(last):
        return ends and not is_list and _repeats(claim, passages, 1)
    if _AFTER_A_SENTENCE.search(last):
        return ends or not (is_list and after.lstrip()[:1].islower())
    if _is_a_name(last, several=len(passages) != 1):
        return ends and (_ends_as(last, passages) or _repeats(claim, passages, 3))
    if (label := _LABEL_BEFORE.search(before[-50:])) and (label["later"] or _LABEL_AFTER.match(after)):
        return _repeats(fold(label["word"]), passages, 1)  # "Standard [3], Suite [2]" claims nothing.
    if is_list and last.rstrip().endswith(","):
        return _repeats(claim, passages, 2)
    if last.rstrip("* ").endswith(":"):
        return ends and not is_list and (_repeats(claim, passages, 2) or len(_words(claim)) > 4)
    if is_joined(before):
        return (ends or _opens_a_phrase(after)) and (
            joins or _repeats(claim, passages, 2) or _is_translated(fold(before), passages)
        )
    if ends or (_opens_a_phrase(after) and len(_words(claim)) >= 3):
        return True
    return not is_list and _repeats(claim, passages, 2)


def _words(folded: str) -> list[str]:
    return [word[1] or word[0] for word in _WORDS.finditer(folded)]


def _ends_in_a_function_word(last: str) -> bool:
    word = re.search(r"(?<![\w'’-])([a-z]+)[* ]*\Z", last)
    return word is not None and word[1] in _FUNCTION


def _is_a_name(last: str, *, several: bool) -> bool:
    """Whether the number may complete the noun before it: "option [3]", but not "the cheapest option [3]"."""
    noun = _NAMED_BY_NUMBER.search(last)
    if not noun or (noun["plural"] and not several and not is_joined(last)):
        return False
    described = _DESCRIBED.search(last[: noun.start()])
    return not described or not _FUNCTION.isdisjoint(described[0].split()[1:])


def _opens_a_phrase(after: str) -> bool:
    word = re.match(r" ([a-z]+)\b", fold(after))
    return word is not None and word[1] in _FUNCTION


def _ends_as(last: str, passages: Sequence[Source]) -> bool:
    """Whether a sentence of a passage ends in the same words, so that they need nothing after them."""
    words = last.rstrip()[-_ENDING_CHARACTERS:]
    quotes = (fold(each.quote) + "\n" for each in passages)
    return len(words) == _ENDING_CHARACTERS and any(
        words + end in quote for quote in quotes for end in ".!?。\n"
    )


def _repeats(claim: str, passages: Sequence[Source], least: int) -> bool:
    """Whether each passage has some of the claim's words, and together they have a third."""
    stems = _stems(claim)
    shared = [stems & _passage_stems(each) for each in passages]
    return all(shared) and len(set().union(*shared)) >= max(least, len(stems) / 3)


def _stems(folded: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in _words(folded) if word not in _FUNCTION}


@lru_cache(maxsize=256)
def _passage_stems(passage: Source) -> set[str]:
    return _stems(fold(" ".join([passage.title, *passage.path, passage.quote])))


def _is_translated(folded: str, passages: Sequence[Source]) -> bool:
    """Whether the text is in another language than the passages, whose wording then tells nothing."""
    language = _language_of(folded)
    if len(_words(folded)) < (3 if language else 4):
        return False
    return bool(passages) and all(_language_of(fold(each.quote)) not in (language, None) for each in passages)


def _language_of(folded: str) -> str | None:
    words = _words(folded)
    counts = {code: sum(map(words.count, known.split())) for code, known in _FUNCTION_WORDS.items()}
    counts["zh"] = len(re.findall(f"[{_HAN}]", folded))
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
