"""Writes the automatic numbers of lists and headings."""

from string import ascii_lowercase

_ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_CHINESE = " 一二三四五六七八九"


def numeral(number: int, style: str) -> str:
    """`style` is how the count begins: 1, 01, a, A, i, I, 一 or ①. Any other is written in digits."""
    if style == "01":
        return f"{number:02}"
    if style in ("a", "A") and 0 < number < 500:
        letters = ascii_lowercase[(number - 1) % 26] * ((number - 1) // 26 + 1)
        return letters.upper() if style == "A" else letters
    if style in ("i", "I") and 0 < number < 4000:
        letters = ""
        for value, sign in _ROMAN:
            count, number = divmod(number, value)
            letters += sign * count
        return letters.upper() if style == "I" else letters
    if style == "一" and 0 < number < 100:
        tens, units = divmod(number, 10)
        return (_CHINESE[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE[units]).strip()
    if style == "①" and 0 < number <= 20:
        return chr(ord("①") + number - 1)
    return str(number) if style else ""
