"""The steps in docs/studio.md, in Chromium, in Spanish: each bold word there is a control here."""

import re
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chat_app.text.catalogue import messages, t
from tests.support.accessibility import assert_accessible
from tests.support.browser import Chat
from tests.support.server import Server

DOCS = (Path(__file__).parents[4] / "docs" / "studio.md").read_text(encoding="utf-8")
NAME = "Asistente de grúas"
QUESTION = "¿Hasta cuántos kilómetros es gratuito el remolque?"
DOCUMENT = "# Remolque\n\nEl remolque es gratuito hasta 300 kilómetros, también los días feriados.\n"
TYPED = {"Name": NAME, "Description": "Remolque, grúas y auxilio mecánico en ruta.", "Your message": QUESTION}
FLOATING = """[...document.querySelectorAll("main *")]
    .filter((each) => /sticky|fixed/.test(getComputedStyle(each).position)).map((each) => each.className)"""
SMALL_PHONE = {"width": 360, "height": 640}


@pytest.fixture
def server(browser, tmp_path):
    with Server(tmp_path, "litoral") as running:
        yield running


def spanish(english):
    return t("studio." + next(key for key, text in messages("studio").items() if text == english), "es")


def documented_steps():
    section = DOCS.partition("## Adding a specialist")[2].partition("\n## ")[0]
    return [re.findall(r"\*\*(.+?)\*\*", step) for step in re.findall(r"^\d\. .+", section, re.MULTILINE)]


def do(page, english):
    label = spanish(english)
    if english in TYPED:
        page.get_by_label(label, exact=True).fill(TYPED[english])
    elif english == "Add documents":
        document = {"name": "grúas.md", "mimeType": "text/markdown", "buffer": DOCUMENT.encode()}
        page.get_by_label(label).set_input_files(document)
    elif english == "Who consults it":
        expect(page.get_by_role("group", name=label).get_by_label("Asistente general")).to_be_checked()
    elif english == "Try it":
        expect(page.get_by_role("heading", name=label)).to_be_visible()
    else:
        button, link = (page.get_by_role(role, name=label, exact=True) for role in ("button", "link"))
        button.or_(link).first.click()
        expect(page.locator(".fd-button[aria-busy]")).to_have_count(0)


@pytest.mark.parametrize("entry", ["published", "never published"])
def test_the_steps_end_with_a_published_specialist_that_answers_a_customer(server, new_page, entry):
    if entry == "published":
        command = [sys.executable, "-m", "chat_app", "publish", "litoral", "general"]
        subprocess.run(command, env=server.env, cwd=server.folder, check=True)
    studio, customer = new_page(locale="es-AR"), new_page(locale="es-AR")
    studio.goto(f"{server.url}/studio?as=constructora")
    *preparing, publishing = documented_steps()

    for control in chain(*preparing):
        do(studio, control)
    expect(studio.locator("#trial")).to_contain_text("300 kilómetros")
    assert_accessible(studio)
    expect(Chat(customer, server, "litoral", "cliente").ask(QUESTION)).not_to_contain_text("300")

    for control in publishing:
        do(studio, control)
    expect(studio.locator(".st-agent", has=studio.get_by_role("link", name=NAME))).to_contain_text(
        "Versión 1"
    )
    chat = Chat(customer, server, "litoral", "cliente")
    expect(chat.ask(QUESTION)).to_contain_text("300 kilómetros")
    expect(chat.step(NAME)).to_be_visible()


def test_a_lock_out_is_confirmed_by_name_and_the_customer_is_told(server, new_page):
    studio = new_page(locale="es-AR")
    studio.goto(f"{server.url}/studio/agents/general?as=constructora")
    studio.get_by_label("empleados").check()
    expect(studio.locator("#audience")).to_contain_text("fuera de todo el chat a: Martín Acosta")
    assert_accessible(studio)
    studio.get_by_label("Sí, dejarlos fuera del chat").check()
    do(studio, "Save")
    expect(studio.locator("#audience")).to_contain_text("No pueden usarlo: Martín Acosta")

    customer = Chat(new_page(locale="es-AR"), server, "litoral", "cliente")
    expect(customer.page.get_by_text("es solo para algunas personas").first).to_be_visible()


def test_on_a_phone_no_page_is_too_wide_and_nothing_floats_over_it(server, new_page):
    studio = new_page(locale="es-AR", viewport=SMALL_PHONE)
    of_an_agent = (f"/agents/siniestros{below}" for below in ("", "/versions", "/delete"))
    for path in ("", "/new", "/publish", "/agents/general", *of_an_agent):
        studio.goto(f"{server.url}/studio{path}?as=constructora")
        assert studio.evaluate("document.documentElement.scrollWidth") <= SMALL_PHONE["width"], path
        assert studio.evaluate(FLOATING) == [], path
        assert_accessible(studio)
