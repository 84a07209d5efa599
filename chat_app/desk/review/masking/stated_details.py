"""Names, addresses and birth dates in running text, found by their form or the words around them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from chat_app.abilities.guardrails.common_words import COMMON_CHINESE, COMMON_WORDS
from chat_app.abilities.guardrails.normalized_text import plain

_WORD = r"[^\W\d_]{1,40}(?:['’-][^\W\d_]{1,40}){0,3}"
_CAPITALISED = rf"(?!I['’])(?=[A-ZÀ-ÞĀ-Ž]){_WORD}"
_NAME = rf"{_CAPITALISED}(?: (?:(?:de|del|de la|van|von|da) )?{_CAPITALISED}){{0,3}}"
_HAN = "[\u3400-\u9fff]"
_SURNAME = (
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜"
    "崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向汤]"
)

_TITLE = r"(?i:mrs?|ms|dr|sra?|señora?)\b\.?"

_INTRODUCED = re.compile(
    rf"(?i:\b(?:{_TITLE}|name:|nombre:|i am|i['’]m|this is|soy"
    r"|(?:my|our) (?:wife|husband|partner|son|daughter|mother|father|sister|brother|friend|colleague),?"
    r"|mi (?:espos[oa]|mujer|marido|pareja|hij[oa]|madre|padre|herman[oa]|amig[oa]),?))"
    rf" (?!{_TITLE})((?>{_NAME}))(?! \d)"
    rf"|(?i:\b(?:hi|hello|hey|dear|hola|estimad[oa])(?:,? it['’]?s)?),? "
    rf"(?!{_TITLE})({_NAME})(?=[,.!:\n]| here\b)"
    # Beside an email address, as a mail program writes it.
    rf"|\b((?>{_NAME})) ?[(<][\w.+-]{{1,64}}@"
    r"|(?i:\b(?:thanks|thank you|regards|best|wishes|cheers|sincerely|gracias|saludos|atentamente))"
    rf"[,.!]?\s{{1,4}}({_NAME})[.!]?\s*+\Z"
)
# People often type no capitals. After these words, up to two that are not common ones are a name.
_INTRODUCED_IN_ANY_CASE = re.compile(
    r"(?i:\b(?:(?:my|her|his) (?:full |first |last |sur)?name(?: is|['’]s|:)"
    r"|(?:under|in|by) the name(?: of| is)?|me llamo|mi nombre es|a nombre de"
    r"|(?:book(?:ed|ing)|reserv(?:ed|ation)|appointment)s?\b[^?!\n]{0,80}? under(?! the )))"
    rf" ({_CAPITALISED} {_NAME}|{_WORD}(?: {_WORD})?)"
)
_CHINESE_NAME = re.compile(
    rf"(?:我叫|我的名字[是叫](?!什么)|(?:姓名|收件人|联系人)[:：是] ?)({_HAN}{{2,3}}?)(?!{_HAN})"
    rf"|(?:我叫|我的名字[是叫])({_SURNAME}{_HAN}(?:(?!{COMMON_CHINESE.pattern}){_HAN})?)"
    rf"|我是({_SURNAME}{_HAN}{{1,2}})(?!{_HAN})"
    rf"|({_SURNAME}{_HAN}{{0,2}}?(?:先生|女士|小姐))"
)
_NOT_NAMES = frozenset(
    "team everyone folks guys support sir madam equipo vegan vegetarian vip "  # noqa: SIM905
    "american british canadian australian mexican indian brazilian european".split()
)

_NUMBER = r"\d{1,5}[A-Za-z]?\b"
_UNIT = (
    rf"(?i:apt\.?|apartment|flat|unit|suite|piso|depto\.?|#) ?(?:{_NUMBER}|[A-Z]\b)|\d{{1,2}}[º°ª] ?[A-Z]?\b"
)
_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"
_AFTER_STREET = rf"(?:,? (?:{_UNIT}))?(?:,? (?:{_NAME},? ){{0,2}}(?:{_POSTCODE}|\d{{4,5}}\b)(?: {_NAME})?)?"
_ADDRESS = re.compile(
    # Without capitals, "way" and "drive" are ordinary words, as in "a 5 minute drive".
    rf"\b((?:(?:{_UNIT}),? )?{_NUMBER} (?:"
    rf"(?:(?:{_CAPITALISED}|\d+(?:st|nd|rd|th)) ){{1,3}}(?i:way|drive|dr|place|court|close|square|row|terrace"
    r"|crescent|gardens|street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd)"
    rf"|(?!(?:min|hour|mile|km|met)){_WORD} (?:street|road|rd|avenue|ave|lane|blvd)(?! [a-z]+s\b)"
    rf")\b{_AFTER_STREET}"
    rf"|(?:(?i:calle |avenida |av(?:da)?\. ?|c/ ?)(?:{_WORD} ){{0,3}}{_WORD}"
    rf"|(?i:av|avda|carrera|paseo|plaza|camino|rue|rua) (?:del? )?(?:l[ao]s? )?{_NAME}"
    rf"|{_CAPITALISED}(?:straße|strasse|str\.|weg|straat)),? (?:n[º°.] ?|#)?{_NUMBER}{_AFTER_STREET}"
    rf"|{_POSTCODE})"
    # Whatever its form, up to the end of the sentence, if it holds a number.
    r"|(?i:\b(?:(?:my|our) (?:new |home |delivery |billing |shipping )?address(?: is| to|:)|(?:i|we) live at"
    r"|mi (?:dirección|direccion|domicilio)(?: es|:)))"
    rf" ((?=[^.?!\n]{{0,40}}\d)[^\s,.?!@]+(?:,? (?:{_CAPITALISED}|{_NUMBER})){{1,10}})"
    rf"|((?:(?![到在是至往址寄送住请]){_HAN}){{2,20}}(?:路|街|大道|巷|弄|胡同)\d+号(?:\d+(?:号楼|单元|[栋幢楼层室号]))*)"
)
_BIRTH_DATE = re.compile(
    r"(?i:\b(?:born(?: on)?|dob|date of birth|birth ?da(?:te|y)|nací el|nacimiento)|生日|出生日期|出生于)"
    r"(?: is| es|[:：是])? ?(\d{1,4}[-./年]\d{1,2}[-./月]\d{1,4}日?"
    rf"|(?:\d{{1,2}}\w{{0,2}} (?:de |of )?{_WORD}|{_WORD} \d{{1,2}}\w{{0,2}}),? (?:de )?\d{{4}})"
)


def stated_details(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each."""
    for found in _INTRODUCED_IN_ANY_CASE.finditer(text):
        yield "name", " ".join(takewhile(lambda word: plain(word) not in COMMON_WORDS, found[1].split()))
    for name in _captures(_INTRODUCED, text):
        words = re.sub(r"['’]s\b.*", "", name).split()
        if not all(map(_is_no_name, words)):
            yield "name", " ".join(words)
    yield from (("name", name) for name in _captures(_CHINESE_NAME, text))
    yield from (("address", address) for address in _captures(_ADDRESS, text))
    yield from (("birth_date", date) for date in _captures(_BIRTH_DATE, text))


def _captures(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (next(filter(None, found.groups())) for found in pattern.finditer(text))


def _is_no_name(word: str) -> bool:
    """As in "I'm German", "Hi Team" and "This is URGENT"."""
    seen = plain(word)
    return word.isupper() or seen in COMMON_WORDS or seen in _NOT_NAMES or seen in _languages()


@cache
def _languages() -> frozenset[str]:
    from babel import Locale

    return frozenset(map(plain, Locale("en").languages.values()))
