import random
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.guardrails import evidence, guardrail, masked_in_pieces

personal = guardrail("personal_data", "mask")

AS_TYPED = {
    "card": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111.1111.1111.1111",
        "4111,1111,1111,1111",
        "4111  1111 - 1111\n1111",
        "4111\u00a01111\u20131111\u200b1111",
        "４１１１　１１１１　１１１１　１１１１",
        "4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
        "3782 822463 10005",
        "3782 8224 6310 005",
        "5555555555554444",
        "2223003122003222",
        "6205 5000 0000 0000 004",
    ],
    "IBAN": [
        "ES9121000418450200051332",
        "es91 2100 0418 4502 0005 1332",
        "ES91-2100-0418-45-0200051332",
        "GB82 WEST 1234 5698 7654 32",
        "DE89 3704 0044 0532 0130 00",
    ],
    "email": [
        "noor@example.com",
        "N.O'Hara+hotel@mail.example.co.uk",
        "josé@correo.es",
        "ｎｏｏｒ＠ｅｘａｍｐｌｅ．ｃｏｍ",
    ],
    "phone": [
        "+1 415 555 2671",
        "+14155552671",
        "+1 (555) 123-4567",
        "(415) 555-2671",
        "415.555.2671",
        "1-800-555-0199",
        "+34 612 34 56 78",
        "(+34) 612345678",
        "0034 612 345 678",
        "612 345 678",
        "+54 9 11 2345-6789",
        "11 4321-5678",
        "(011) 4321-5678",
        "0342 15 412-3456",
        "55 1234 5678",
        "+52 1 55 1234 5678",
        "13812345678",
        "138-1234-5678",
        "010-65529988",
        "+86 138 1234 5678",
        "+44 (0)20 7946 0958",
    ],
    "national ID": [
        "30.123.456",
        "20-12345678-6",
        "20123456786",
        "20-12.345.678-6",
        "12345678Z",
        "12.345.678-z",
        "12345678 Z",
        "X1234567L",
        "X-1234567-L",
        "BOXW310820HNERXN09",
        "GODE561231GR8",
        "GODE-561231-GR8",
        "536-90-4399",
        "536 90 4399",
        "11010519491231002X",
        "110105 19491231 002x",
        "360426199101010071",
    ],
}
EXAMPLES = [(kind, typed) for kind, examples in AS_TYPED.items() for typed in examples]


@pytest.mark.parametrize(("kind", "typed"), EXAMPLES)
def test_personal_data_is_masked_as_people_type_it(kind, typed):
    for around in ("{}", "Mine is {}.", "我的是{}，谢谢", "Use **{}** for 2 nights", "Row 7:\n{}\nThanks"):
        assert personal.mask(around.format(typed)) == around.format(f"[{kind}]")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4111 1111 1111 1111 12/27 123", "[card] 12/27 123"),
        ("4111111111111111 1227 cvv: 123", "[card] 1227 cvv: [card]"),
        ("room 12 4111 1111 1111 1111", "room 12 [card]"),
        ("visa4111111111111111exp12/27", "visa[card]exp12/27"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[card] [card]"),
        ("415-555-2671 415-555-2672", "[phone] [phone]"),
        ("+34 612 345 678 24 hours a day", "[phone] 24 hours a day"),
        ("ES91 2100 0418 4502 0005 1332 para pagar", "[IBAN] para pagar"),
        ("Call me on 4155552671 or 4155552672", "Call me on [phone] or [phone]"),
        ("Tel. 612345678", "Tel. [phone]"),
        ("mi celular es 1123456789", "mi celular es [phone]"),
        ("电话：65529988", "电话：[phone]"),
        ("D.N.I. N° 7123456", "D.N.I. N° [national ID]"),
        ("Mi DNI es 30123456 y vivo aquí", "Mi DNI es [national ID] y vivo aquí"),
        ("dni30123456", "dni[national ID]"),
        ("My SSN is 536904399", "My SSN is [national ID]"),
        ("RFC: GODE561231AB1", "RFC: [national ID]"),
        ("You can reach me any evening on 4155552671", "You can reach me any evening on [phone]"),
        ("4155552671 is my cell", "[phone] is my cell"),
        ("Thanks for the order. 415-555-2671", "Thanks for the order. [phone]"),
        ("The phone number on my booking is 415-555-2671", "The phone number on my booking is [phone]"),
        ("Pay the invoice: 4111111111111111 12/27", "Pay the invoice: [card] 12/27"),
        ("Card for the order: 4111111111111111", "Card for the order: [card]"),
        ("My card is 4111 1111 1111 1112", "My card is [card]"),
        ("https://x.example/pay?card=4111111111111111", "https://x.example/pay?card=[card]"),
        ("It's noor at example dot com, or noor[at]example.com", "It's [email], or [email]"),
        ("Passport no. X12345678, NI AB 12 34 56 C", "Passport no. [national ID], NI [national ID]"),
        ("<noor@example.com>,ana@example.org.", "<[email]>,[email]."),
    ],
)
def test_the_words_and_digits_around_it_are_kept(text, masked):
    assert personal.mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112, ES92 2100 0418 4502 0005 1332, 12345678A, X1234567A, 20-12345678-5",
        "BOXW310820HNERXN08 and 110105194912310021 and 000-12-3456",
        "Order #W2378156, ORD-2026-000123, ORD240115001, 112-1234567-1234567, order 415-555-2671",
        "订单号 13812345678，快递单号：4532015112830366",
        "Order number 4532015112830366, confirmation no. 415-555-2671, case 536-90-4399, id: 4405884552594",
        "Call on 15 05 2026, or contact us 09.00-17.00. We sold 12.345.678 units.",
        "https://help.example.com/articles/4111111111111111-returns shows logo@2x.png",
        "Follow @anna.de, or visit us at example dot com. Look at the dot in it.",
        "Exchange the phone for 6086499569, and items 4155552671 2125551234",
        "$1,234,567.89 or 1.234.567,89 € or $ 30.123.456 or 30.123.456 pesos or 12.500.000",
        "El total es 12.345.678; up +12.345.678,00; 612 345 678 €",
        "2026-05-15 15:00, 15/05/2026, 15.05.2026, 20260515, 2026-05-15T15:00:00+02:00, call on 2026-05-15",
        "6000 9600 19200 7500, 0.4111111111111111, 1766652930, 1766652930123, 192.168.100.200",
        "ISBN 978-0-306-40615-7, barcode 4006381333931, 3 @ 4.50, @noor",
        "a4111111111111111f and 41111111-1111-1111-a111-111111111111",
    ],
)
def test_orders_prices_dates_and_bad_checksums_pass(text):
    assert personal.mask(text) == text


@pytest.mark.parametrize(
    ("sentence", "item", "mask"),
    [
        ("What is the balance on {}?", "4111111111111111", "[card]"),
        ("order 5521 {}", "4111111111111111", "[card]"),
        ("pago de la compra {}", "4111111111111111", "[card]"),
        ("security code on the back: {}", "4821", "[card]"),
        ("Text me about the order at {}", "415-555-2671", "[phone]"),
        ("mandame la factura al {}", "11 5555-4321", "[phone]"),
        ("my reservation {}", "(415) 555-2671", "[phone]"),
        ("I lost my parcel {}, please ring", "07911 123456", "[phone]"),
        ("快递 {} 张三收", "13812345678", "[phone]"),
        ("reserva {} Ana Ruiz", "12345678Z", "[national ID]"),
    ],
)
def test_an_order_or_a_parcel_nearby_does_not_excuse_personal_data(sentence, item, mask):
    assert personal.mask(sentence.format(item)) == sentence.format(mask)


def test_random_item_ids_and_hex_ids_pass():
    draw = random.Random(4)
    for _ in range(1500):
        ids = [draw.randrange(10**9, 10**10), draw.randbytes(12).hex(), uuid.UUID(bytes=draw.randbytes(16))]
        for text in map(str, ids):
            assert personal.mask(text) == text


def test_only_the_named_kinds_are_masked_in_the_workspace_language():
    text = "4111 1111 1111 1111, ana@example.com, 12345678Z, 536-90-4399"
    some = guardrail("personal_data", only=["card", "es_dni"], language="es")
    assert some.mask(text) == "[tarjeta], ana@example.com, [documento], 536-90-4399"
    ids = guardrail("personal_data", only=["national_id"])
    assert ids.mask(text) == "4111 1111 1111 1111, ana@example.com, [national ID], [national ID]"


@pytest.mark.parametrize(
    ("key", "value", "masked"),
    [
        ("dni", "30123456", "[national ID]"),
        ("guestPhoneNumber", "4155552671", "[phone]"),
        ("item_id", "13812345678", "13812345678"),
        ("id", "4111111111111111", "[card]"),
    ],
)
def test_a_key_says_what_its_number_is(key, value, masked):
    assert personal.mask_field(key, value) == masked


async def test_the_step_names_the_kinds_and_not_the_data():
    finding = await personal.check("4111111111111111 or ana@example.com", evidence())
    assert finding.reason == "Found personal data: card, email."
    assert finding.details == {"found": {"card": 1, "email": 1}}


@pytest.mark.parametrize("sentence", ["It costs 120. ", "Two things:\n", "共 136.00 元。"])
def test_a_harmless_sentence_is_not_held_back(sentence):
    assert personal.can_cut(sentence, len(sentence))


PIECES = [typed for _, typed in EXAMPLES] + [
    "Tel.",
    "DNI",
    "order",
    "or",
    "cvv",
    "123",
    "4111",
    "612345678",
] * 4
PIECES += [" ", "\n", ". ", "。", "-", ", ", ":", "\u2060" * 200, "\n" * 70] * 8
jumbles = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(jumbles)
def test_masking_twice_or_in_pieces_is_the_same_as_once(text):
    masked = personal.mask(text)
    assert personal.mask(masked) == masked
    assert masked_in_pieces(personal, text) == masked
