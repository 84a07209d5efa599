import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import PHONE, Chat
from tests.support.server import Server

QUESTION = "¿Hasta cuántos kilómetros es gratuito el remolque?"
DOCUMENT = "# Remolque\n\nEl remolque es gratuito hasta 300 kilómetros, también los días feriados.\n"
USED = "Usando Agente · Asistente de grúas"


@pytest.fixture
def server(browser, tmp_path):
    with Server(tmp_path, "litoral", env={"FRONTDESK_OFFLINE_PACE": "0.5"}) as running:
        yield running


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def test_a_builder_adds_a_specialist_that_a_customer_then_meets_and_a_rollback_undoes_it(server, new_page):
    studio = new_page(locale="es-AR")
    studio.goto(f"{server.url}/studio")
    follow(studio, "Continuar como Paula Giménez")
    follow(studio, "Nuevo agente")
    studio.get_by_label("Nombre").fill("Asistente de grúas")
    studio.get_by_label("Descripción").fill("Remolque, grúas y auxilio mecánico en ruta.")
    studio.get_by_label("Asistente general").uncheck()
    press(studio, "Crear agente")

    document = {"name": "grúas.md", "mimeType": "text/markdown", "buffer": DOCUMENT.encode()}
    studio.get_by_label("Agregar documentos").set_input_files(document)
    press(studio, "Subir")
    expect(studio.get_by_text("Leído como Markdown: 1 pasaje")).to_be_visible()
    press(studio, "Guardar")

    follow(studio, "El equipo")
    studio.locator(".st-agent").get_by_role("link", name="Asistente general").click()
    studio.get_by_label("Agregar agente colaborador…").select_option(label="Asistente de grúas")
    press(studio, "Agregar: Agentes colaboradores")
    when = studio.get_by_role("group", name="Asistente de grúas").get_by_label("Cuándo delegarle")
    expect(when).to_have_attribute("placeholder", "Remolque, grúas y auxilio mecánico en ruta.")
    studio.get_by_label("Su mensaje").fill(QUESTION)
    studio.keyboard.press("Enter")
    expect(studio.locator("#trial .fd-turn")).to_contain_text("300 kilómetros")
    assert_accessible(studio)
    press(studio, "Publicar primero y guardar")
    expect(studio.get_by_text("Versión 1 · con cambios")).to_be_visible()

    customer = Chat(new_page(locale="es-AR"), server, "litoral", "cliente")
    expect(customer.ask(QUESTION)).not_to_contain_text("300")

    follow(studio, "El equipo")
    assert_accessible(studio)
    follow(studio, "Publicar…")
    press(studio, "Ejecutar los escenarios")
    expect(studio.locator("ins", has_text="Asistente de grúas").first).to_be_visible()
    expect(studio.get_by_text("Todos los escenarios pasan")).to_be_visible()
    assert_accessible(studio)
    press(studio, "Publicar")
    expect(studio.get_by_text("Asistente general (versión 2)")).to_be_visible()

    customer = Chat(customer.page, server, "litoral", "cliente")
    customer.page.evaluate(
        "new MutationObserver(() => window.seen += document.body.textContent)"
        ".observe(document.body, {subtree: true, childList: true, characterData: true})"
    )
    expect(customer.ask(QUESTION)).to_contain_text(re.compile(r"300 kilómetros.*1", re.DOTALL))
    assert USED in customer.page.evaluate("window.seen")
    expect(customer.page.get_by_role("link", name="1 Remolque").last).to_be_visible()

    studio.set_viewport_size(PHONE)
    studio.locator(".st-agent").get_by_role("link", name="Asistente general").click()
    assert studio.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    follow(studio, "Versiones")
    press(studio, "Revertir a la versión 1")
    expect(studio.get_by_text("La versión 1 vuelve a estar en producción")).to_be_visible()
    customer = Chat(customer.page, server, "litoral", "cliente")
    expect(customer.ask(QUESTION)).not_to_contain_text("300")
    expect(customer.page.get_by_text("Asistente de grúas")).to_have_count(0)


def test_a_double_click_acts_once_and_the_same_question_can_be_tried_again(server, new_page):
    studio = new_page(locale="es-AR")
    studio.goto(f"{server.url}/studio")
    follow(studio, "Continuar como Paula Giménez")
    follow(studio, "Nuevo agente")
    studio.get_by_label("Nombre").fill("Grúas")
    studio.get_by_label("Descripción").fill("Remolque en ruta.")
    studio.get_by_role("button", name="Crear agente").dblclick()
    for count in (1, 2, 3):
        studio.get_by_label("Su mensaje").fill("Hola")
        studio.keyboard.press("Enter")
        expect(studio.locator("#trial .fd-turn")).to_have_count(count)
        expect(studio.get_by_role("button", name="Enviar")).to_be_visible()
    studio.get_by_role("button", name="Duplicar").dblclick()
    expect(studio.get_by_role("heading", name="Copia de Grúas", exact=True)).to_be_visible()
    follow(studio, "El equipo")
    expect(studio.locator(".st-agent h2", has_text="Grúas")).to_have_count(2)
