"""What the words around a number say that it is."""

import re

REACH = 64
"""How many characters before a number are read."""

_PHONE = "(?:tele|cell ?)?phones?|telefonos?|mobile|cell|celular|movil|whatsapp|landline"
_LABELS = {
    "phone": (
        f"{_PHONE}|tel|telf?|tlfn?o?|tfno|cel|mob|ph|wsp|fax|sms|call|(?<!the )text|ring|dial|reach|reached"
        "|contact|contacto|llam[ae][a-z]{0,6}|my number|mi numero",
        "电话|手机|致电|拨打|联系方式|联系我|座机|我的号码",
    ),
    "card": ("(?<!gift.)(?<!loyalty.)card|visa|mastercard|amex|tarjeta", "银行卡|信用卡|卡号"),
    "iban": ("iban", "(?!)"),
    "ar_dni": (r"d\.?n\.?i|documento(?: nacional)?(?: de identidad)?|nif|nie", "(?!)"),
    "ar_cuit": ("cui[tl]", "(?!)"),
    "us_ssn": ("ssn|ss|social security|social|seguro social", "社会安全|社保"),
    "mx_rfc": (r"r\.?f\.?c", "(?!)"),
    "mx_curp": ("curp", "(?!)"),
    "cn_id": ("(?!)", "身份证"),
    "passport": ("passport|pasaporte", "护照"),
    "other": (
        # Purchases, deliveries, cases, goods and codes, in English and then in Spanish.
        "(?:order|item|product|purchase|po|invoice|receipt|transaction|booking|reservation|confirmation|ticket"
        "|tracking|shipment|waybill|awb|(?<!in )(?<!that )(?<!any )case|claim|rma|job|request"
        "|policy|contract|membership|loyalty(?: card)?|part|model|serial|lot|batch|build|version|sku"
        "|isbn|ean|error|s/n"
        "|upc|imei|barcode|ref|reference|voucher|coupon|gift card|(?<!area )(?<!country )code"
        "|pedido|orden|compra|factura|recibo|operacion|reserva|confirmacion|localizador|seguimiento|envio"
        "|guia|caso|expediente|reclamo|siniestro|poliza|contrato|socio|articulo|producto|modelo|serie"
        "|lote|referencia|codigo|cupon)s?(?:[ _]ids?)?"
        # By themselves these also stand before a recipient's phone number.
        "|(?:parcel|package|customer|paquete) ?(?:numbers?|no|#|id)"
        "|total|prices?|costs?|amount|balance"
        "|precio|cuesta|importe|monto|saldo|suma(?: asegurada)?|valor"
        "|usd|eur|ars|mxn|cny",
        "订单|单号|运单|工单|快递[单号]|编号|流水|序列|交易|票|会员[卡号]|商品|金额|价格|[$€£¥]",
    ),
}
_FILLER = (
    r"(?:[\s:.,#=°*_|'\"(\-是为号码的]|(?:numbers?|numero|num|nro|no|n|o|is|are|was|reads|es|son|el|al|de|me|us|at"
    r"|on|s)(?![a-z]))*+"
)
# Phrases that announce personal data, however many words of the sentence come between.
_ANNOUNCEMENTS = {
    "phone": (
        rf"(?:my|our|his|her|mi|su) (?:[a-z]+ )?(?:{_PHONE})|(?:{_PHONE}) \([a-z]+\)"
        f"|(?:{_PHONE}|my|contact|callback|home|work|best|new) number|mi numero(?! de)"
        "|(?:call|ring|text|reach|contact|phone) (?:me|us|him|her|them|my)"
        "|(?:llam|escrib|avis|contact)[aei]n?(?:me|nos)",
        "电话|手机号",
    ),
    "card": ("(?:my|credit|debit|this) card|card (?:number|for)|(?:mi|la) tarjeta", "银行卡|信用卡"),
    "us_ssn": ("ssn|social security", "(?!)"),
    "ar_dni": ("dni", "(?!)"),
}
_OWNER = re.compile(r"(?:\b(?:for|on|of|de|para) (?:the|my|this|la|el|mi|este|esta)|\bdel) \Z")
_NEW_CLAUSE = re.compile(
    r",|\b(?:at|on|al|me|us)\b|(?<!\bno)(?<!\bnro)(?<!\bnum)(?<!\bref)(?<!\bn)\.\s(?!o )"
)
_CARD_WORD = re.compile(
    r"(?<!gift )\b(?:card|visa|mastercard|amex|tarjeta|cv[vc]|exp|pay|paid|pag[ao])"
    r"|银行卡|信用卡|支付|付款|\s[01]\d/\d\d(?![/\d])"
)
_LINK = re.compile(r"(?:\b(?:is|to|es)|:)\s*\Z")


def _any_label(labels: dict[str, tuple[str, str]]) -> str:
    named = (f"(?P<{name}>(?<![a-z])(?:{words})(?![a-z])|{signs})" for name, (words, signs) in labels.items())
    return f"(?:{'|'.join(named)})"


_LABEL = re.compile(rf"{_any_label(_LABELS)}{_FILLER}\Z")
_ANNOUNCED = re.compile(rf"{_any_label(_ANNOUNCEMENTS)}(?:[^\d.!?;。\n\[\]]*+)(?<! for )(?<! por )\Z")
_NAMED_AFTER = re.compile(
    rf"(?: is| es|,) (?:my|mi) (?:new |nuevo )?{_any_label(_LABELS | {'other': ('(?!)', '(?!)')})}"
)


def label_before(text: str, at: int) -> str | None:
    """A kind of personal data, or `other` for an order, an item, a price and the like."""
    start = max(0, at - REACH)
    label = _LABEL.search(text, start, at)
    # "Thanks for the order. 415-555-2671" and "the balance on 4111 1111…" give no order or balance.
    if label and label.lastgroup == "other" and _NEW_CLAUSE.search(text, label.start(), at):
        label = None
    # In "the phone number for my order is", the order does not name the number.
    if label and not (_OWNER.search(text, start, label.start()) and _LINK.search(text, label.start(), at)):
        return label.lastgroup
    match = _ANNOUNCED.search(text, start, at) or label
    return match and match.lastgroup


def speaks_of_a_card(text: str, start: int, end: int) -> bool:
    """Whether the sentence around a number names a card or a payment, or gives an expiry date."""
    before = re.split(r"[.!?。]\s|[。!?\n]", text[max(0, start - REACH) : start])[-1]
    after = re.split(r"[.!?。]\s|[。!?\n]", text[end : end + REACH])[0]
    return bool(_CARD_WORD.search(f"{before} {after}"))


def label_after(text: str, at: int) -> str | None:
    """As in "4155552671 is my cell"."""
    match = _NAMED_AFTER.match(text, at)
    return match and match.lastgroup
