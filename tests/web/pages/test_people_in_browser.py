"""A customer and an operator, each signed in to their own browser, on a server that gets killed."""

import json

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from chat_app.desk.access import OWNER
from chat_app.store.data import entries
from chat_app.text.catalogue import t
from tests.support.accessibility import assert_accessible
from tests.support.accounts import ACCOUNTS_ON, add_accounts, on_store, sign_in
from tests.support.browser import PHONE, Chat
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("people")
    insurer = {"martin": "user", "diego": "operator", "ana": "admin"}
    people = {who: {"litoral": role} for who, role in insurer.items()}
    add_accounts(home, **people, guest={"hotel": "user"}, noor={"hotel": "operator"})
    with Server(home, "litoral", "hotel", env=ACCOUNTS_ON) as started:
        yield started


def signed_in(new_page, server, who, **options):
    page = new_page(locale="es-AR", **options)
    sign_in(page, server, who)
    return page


def inbox_of(new_page, server, who):
    page = signed_in(new_page, server, who)
    page.goto(f"{server.url}/inbox")
    expect(page.locator("#connection")).to_have_attribute("data-state", "live")
    return page


async def claims_on_record(desk):
    query = select(entries.c.json).filter_by(scope="litoral", name="siniestros")
    return json.loads(await desk.db.read(lambda connection: connection.scalar(query)))


def test_a_claim_survives_a_kill_at_its_approval_and_another_in_its_hand_off(new_page, server):
    customer = Chat(signed_in(new_page, server, "martin"), server, "litoral")
    operator = inbox_of(new_page, server, "diego")
    connection, reply = operator.locator("#connection"), operator.get_by_label("Su respuesta")

    customer.ask("Quiero denunciar un choque")
    customer.ask("Fue ayer. Una camioneta me golpeó de atrás en un semáforo.")
    server.restart()
    customer.reload()
    customer.page.get_by_role("button", name="Aprobar").click()
    expect(customer.answers.last).to_contain_text("SIN-1003")

    expect(connection).to_have_attribute("data-state", "live")
    expect(customer.ask("Quiero hablar con una persona")).not_to_contain_text(t("desk.nobody_present", "es"))
    operator.get_by_role("link", name="Martin").click()
    expect(operator.locator("#brief")).to_contain_text("SIN-1003")
    operator.get_by_role("button", name="Tomar", exact=True).click()
    expect(customer.page.locator(".chat-card").last).to_contain_text("Diego")

    operator.locator(".fd-workings > summary").nth(1).click()
    reply.fill("Hola, Martín. La grúa")
    customer.ask("¿Me mandan una grúa?")
    expect(operator.get_by_role("log")).to_contain_text("¿Me mandan una grúa?")
    expect(operator.get_by_text("Aprobado por Martin").first).to_be_attached()
    expect(operator.locator(".fd-workings").nth(1)).to_have_attribute("open", "")
    expect(reply).to_be_focused()
    operator.keyboard.type(" sale <ya>.")

    server.kill()
    expect(connection).to_have_attribute("data-state", "lost")
    operator.get_by_role("button", name="Enviar").click()
    expect(operator.locator("#outcome")).to_contain_text("no respondió")
    server.start()
    expect(connection).to_have_attribute("data-state", "live")
    operator.get_by_role("button", name="Enviar").click()
    expect(reply).to_have_value("")
    expect(customer.answers.filter(has_text="Hola, Martín. La grúa sale <ya>.")).to_have_count(1)

    operator.get_by_role("button", name="Devolver al asistente").click()
    expect(operator.locator(".inbox-entry")).to_have_count(0)
    expect(customer.ask("¿Cómo va mi siniestro SIN-1003?")).to_contain_text("recibido")
    claims = on_store(server.home, claims_on_record)
    assert [number for number, claim in claims.items() if claim["titular"] == "martin"] == ["SIN-1003"]


def test_a_reply_outlives_a_reload_a_refusal_and_the_customer_leaving(new_page, server):
    customer = Chat(signed_in(new_page, server, "martin"), server, "litoral")
    customer.ask("Quiero hablar con una persona")
    operator = inbox_of(new_page, server, "diego")
    operator.get_by_role("link", name="Martin").last.click()
    reply = operator.get_by_label("Su respuesta")

    reply.fill("a " * 50_001)
    reply.press("Control+Enter")
    expect(operator.locator("#outcome")).to_contain_text("100")
    assert len(reply.input_value()) == 100_002
    reply.fill("A medio escribir")
    operator.reload()
    expect(reply).to_have_value("A medio escribir")
    assert_accessible(operator, themes=("light", "dark"))

    customer.page.get_by_text("Volver con el asistente").click()
    expect(operator.locator("#gone")).to_be_visible()
    expect(reply).to_be_visible()
    expect(reply).to_have_value("A medio escribir")


def test_a_card_arrives_live_and_a_lost_login_keeps_the_reason(new_page, server):
    operator = inbox_of(new_page, server, "noor")
    customer = Chat(signed_in(new_page, server, "guest"), server, "hotel")
    customer.ask("Please refund invoice 1044 because the driver never came.")
    card, reason = operator.locator(".inbox-approval"), operator.get_by_label("Motivo")
    expect(card).to_contain_text("1044")
    reason.fill("El chofer sí fue")

    on_store(server.home, lambda desk: desk.installation.sign_out(OWNER, "noor"))
    card.get_by_role("button", name="Rechazar").click()
    expect(operator.locator("#outcome")).to_contain_text("sesión")
    sign_in(operator, server, "noor")
    operator.goto(f"{server.url}/inbox")
    expect(reason).to_have_value("El chofer sí fue")
    card.get_by_role("button", name="Rechazar").click()

    expect(card).to_have_count(0)
    expect(customer.page.locator('.chat-card[data-state="rejected"]')).to_contain_text("El chofer sí fue")


def test_the_records_are_accessible_and_fit_a_phone(new_page, server):
    admin = signed_in(new_page, server, "ana", viewport=PHONE)
    Chat(admin, server, "litoral").ask("¿Mi seguro cubre el granizo?")
    for path in ("usage?by=agent", "audit", "privacy"):
        assert admin.goto(f"{server.url}/{path}").ok
        assert admin.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert_accessible(admin, themes=("light", "dark"))
