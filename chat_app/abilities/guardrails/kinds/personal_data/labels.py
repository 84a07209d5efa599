"""What the words just before a number say that it is."""

import re

REACH = 64
"""How many characters before a number are read."""

_LABELS = {
    "phone": (
        "(?:tele|cell ?)?phones?|tel|telefonos?|telf?|tlfn?o?|tfno|mobile|cell?|celular|movil|whatsapp"
        "|fax|sms|call|text|ring|dial|reach|reached|contact|contacto|llam[ae][a-z]{0,6}|my number|mi numero",
        "电话|手机|致电|拨打|联系方式|联系我|座机|我的号码",
    ),
    "ar_dni": (r"d\.?n\.?i|documento(?: nacional)?(?: de identidad)?|nif", "(?!)"),
    "us_ssn": ("ssn|ss|social security|social|seguro social", "社会安全|社保"),
    "mx_rfc": (r"r\.?f\.?c", "(?!)"),
    "other": (
        "(?:order|item|product)s?(?:[ _]ids?)?|sku|isbn|ref|reference"
        "|invoice|tracking|booking|ticket|serial|policy"
        "|pedido|orden|factura|articulo|producto|referencia|reserva|poliza|siniestro|codigo"
        "|total|price|costs?|amount|balance|precio|cuesta|importe|monto|saldo|suma(?: asegurada)?|valor"
        "|usd|eur|ars|mxn|cny",
        "订单|单号|编号|商品|金额|价格|[$€£¥]",
    ),
}
_FILLER = (
    r"(?:[\s:.,#=°*_|'\"(\-是为号码的]|(?:numbers?|numero|num|nro|no|n|is|are|es|son|el|al|de|me|us|at|on|s)"
    r"(?![a-z]))*+"
)
_LABEL = re.compile(
    "(?:"
    + "|".join(
        f"(?P<{name}>(?<![a-z])(?:{words})(?![a-z])|{signs})" for name, (words, signs) in _LABELS.items()
    )
    + rf"){_FILLER}\Z"
)


def label_before(text: str, at: int) -> str | None:
    """`phone`, `ar_dni`, `us_ssn`, `mx_rfc`, or `other` for an order, an item or a price."""
    match = _LABEL.search(text, max(0, at - REACH), at)
    return match and match.lastgroup
