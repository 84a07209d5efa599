"""Personal details are masked in what enters a document or a scenario, with no guardrail set."""

import pytest
from stdnum import iban, luhn

from chat_app.desk.errors import Refused
from chat_app.desk.review.masking.known_details import details_in
from chat_app.desk.review.masking.masking import Masker
from chat_app.engine.steps import ToolStep
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person
from tests.support.workspaces import write_workspace

ATTRIBUTES = {"plan": "gold", "loyaltyNo": "LX-4471", "home": {"street": "4 Elm Row"}, "seats": 2}
INES = Person(name="Inés de la Peña", email="ip@corp.test", external_id="c_90210", attributes=ATTRIBUTES)


def masker(person=INES, contacts=(), operator=None):
    return Masker("en", details_in([Turn("t", "shop", person, "front", operator=operator)], contacts))


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("INES PENA here, Peña's son", "[name] here, [name]'s son"),
        (
            "I am C-90210, card lx 4471, at 4 elm row.",
            "I am [customer number], card [personal detail], at [address].",
        ),
        ("Mail other@corp.test or ring +44 20 7946 0958", "Mail [email] or ring [phone]"),
        ("Pay with 4111 1111 1111 1111", "Pay with [card]"),
        (
            "My name is Kim Lee. Tell Mrs Okafor that Kim is in.",
            "My name is [name]. Tell Mrs [name] that [name] is in.",
        ),
        ("is my table booked under dana whitlock please", "is my table booked under [name] please"),
        ("me llamo joaquín y quiero cancelar", "me llamo [name] y quiero cancelar"),
        (
            "Hi, I'm Priya. My son Leo is coming. Thanks, Jonas Weber",
            "Hi, I'm [name]. My son [name] is coming. Thanks, [name]",
        ),
        ("Hello, it's Marta here. Any news?", "Hello, it's [name] here. Any news?"),
        ("Please copy Priya Nair (pn@nair.example) in", "Please copy [name] ([email]) in"),
        ("Dear Mr. O'Neil, we are open.", "Dear Mr. [name], we are open."),
        ("Hola Pedro, soy Lucía.", "Hola [name], soy [name]."),
        ("我是张伟。赵女士的订单呢", "我是[name]。[name]的订单呢"),
        ("Send it to 17B Tanner Street, Leeds LS1 4AB please", "Send it to [address] please"),
        ("I live at Flat 2, Rose Cottage. Do you deliver?", "I live at [address]. Do you deliver?"),
        ("Vivo en calle del Pez 15, 3º B, 28004 Madrid", "Vivo en [address]"),
        ("请寄到杭州市西湖区文三路88号3单元502室谢谢", "请寄到[address]谢谢"),
        ("I was born on 4 March 1985 and come on 5 May", "I was born on [date of birth] and come on 5 May"),
        ("我叫王小明\uff0c可以带狗吗", "我叫[name]\uff0c可以带狗吗"),
    ],
)
def test_details_are_masked_however_they_are_typed(typed, masked):
    assert masker().mask(typed) == masked


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Inés de la Peña", "Is the gold plan for 2 de la casa? Invoice 1044 is $35.00, due 2026-05-15."),
        ("Will Bill", "Will you send my bill? I will pay. I'm German. A booking under 5 nights?"),
        ("Guest", "Hi Team, this is Room 12. Is a 2 way radio available at 8? It is a 5 minute drive."),
        ("Guest", "Can a guest bring a guest? Guest parking?"),
    ],
)
def test_ordinary_words_and_numbers_stay(name, text):
    assert masker(INES.model_copy(update={"name": name})).mask(text) == text


def test_an_operators_reply_loses_both_names_and_the_contact_details():
    knows = masker(Person(name="李雷"), ["wechat lei_88 or (0161) 496-0000"], operator="Omar Said")

    assert knows.mask("李雷你好. Omar will try lei_88, or 496 0000.") == (
        "[name]你好. [name] will try [personal detail], or [phone]."
    )


def test_stand_ins_are_consistent_and_valid():
    knows = masker()
    said = knows.stand_in("Inés Peña: IP@corp.test, b@corp.test, 5555 5555 5555 4444, DE89370400440532013000")
    result = knows.stand_in(
        {"email": "ip@corp.test", "rows": [{"surname": "Peña", "zip": 90211, "nights": 2}]}
    )

    name, first, second, card, account = said.replace(":", ",").split(", ")
    assert (first, second) == ("robin@example.com", "jules@example.com")
    assert luhn.is_valid(card) and iban.is_valid(account) and "5555" not in card
    assert result == {"email": first, "rows": [{"surname": name.split()[1], "zip": 99990, "nights": 2}]}


def test_details_nested_in_a_tools_result_are_replaced():
    result = {
        "guests": [{"name": "Ivo Tarn"}],
        "rooms": [{"name": "Garden Suite"}],
        "addresses": [{"line1": "Rose Cottage", "country": "Wales"}],
        "payment": {"titular": "Pepe Gil", "last4": "4242", "account_number": 55667788, "tel": 612345678},
    }
    call = ToolStep(id="s", name="book", agent="front", output=result)
    turn = Turn("t", "shop", INES, "front", steps=[call])

    masked = str(Masker("en", details_in([turn])).stand_in(result))

    assert not [each for each in ("Ivo", "Rose", "Gil", "4242", "5566", "6123") if each in masked]
    assert "Garden Suite" in masked and "Wales" in masked


def test_nobody_stands_in_for_themselves():
    assert not {"Robin", "Sample"} & set(masker(Person(name="Robin Sample")).stand_in("Robin Sample").split())


async def test_the_desk_knows_what_was_left_at_a_hand_off_and_tells_only_a_reader(desk, tmp_path):
    people = {"ana": {"name": "Ana"}, "rita": {"name": "Rita", "role": "builder"}}
    agents = {"front": {"hand_off": True}}
    await desk.add_workspace(write_workspace(tmp_path / "shop", agents, people=people))
    ana = desk.person("shop", "ana")
    thread = await desk.start_thread(ana, "shop")
    await desk.ask(ana, thread.id, "I want to talk to a person")
    await desk.contacts.leave(ana, thread.id, "Telegram @nightowl")

    knows = await desk.masking.for_threads(ana, "shop", [thread.id])

    assert "nightowl" not in knows.mask("I wrote to @nightowl")
    with pytest.raises(Refused):
        await desk.masking.for_threads(desk.person("shop", "rita"), "shop", [thread.id])
