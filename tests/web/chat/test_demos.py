"""The demos in a real browser, served as the README says."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import PHONE, Chat

TWO_QUESTIONS = "Is invoice 1042 paid, and can I bring my dog?"


@pytest.fixture
def hotel(new_page, demos):
    return Chat(new_page(), demos)


def test_the_first_starter_consults_two_specialists_and_every_step_can_be_opened(hotel):
    page = hotel.page
    expect(page.locator("#chat-bar")).to_contain_text("Offline demo")
    page.locator("#starters button").first.click()
    expect(hotel.step("Cost ·")).to_contain_text("Simulated")

    billing = hotel.open("Used Agent · Billing")
    expect(billing).to_contain_text(
        re.compile("Collaborator agent.*Billing.*Question.*1042.*Answer.*paid", re.S)
    )
    expect(billing.get_by_text("Used Tool ·")).to_be_visible()
    expect(hotel.step("Used Agent · House rules")).to_contain_text(re.compile(r"\d s · \$0\.0"))
    expect(page.locator('.fd-node[data-state="done"]')).to_have_count(3)
    expect(page.locator("#chat-summary .fd-timeline")).to_contain_text("House rules")

    page.locator('[id^="step-answer-"] .prose a[href^="#source-"]').first.click()
    expect(page.locator("#chat-source")).to_contain_text(re.compile("House rules.*Pets.*Dogs", re.S))
    page.keyboard.press("Escape")
    expect(page.locator("#chat-team")).to_be_visible()


def test_a_figure_leads_to_its_step_and_detailed_adds_what_simple_leaves_out(hotel):
    page = hotel.page
    hotel.ask(TWO_QUESTIONS).get_by_role("link", name="€330.00").click()
    tool, cost = page.locator("[data-origin]"), hotel.open("Cost ·")
    expect(tool.locator("table")).to_contain_text("330.00")
    expect(cost).to_contain_text("This conversation so far")
    expect(page.locator("main")).not_to_contain_text(re.compile("token|JSON|Model ·|total_cents", re.I))

    cost.get_by_text("Show each call").click()

    expect(cost).to_contain_text(re.compile("Call 1.*Input.*Cached input.*Output", re.S))
    tool.get_by_text("Raw JSON").last.click()
    expect(tool.get_by_text('"total_cents": 33000')).to_be_visible()
    expect(hotel.open("Used Model").locator(".fd-legend")).to_contain_text("Instructions")


def test_a_masked_card_number_leaves_the_page_and_never_comes_back(hotel):
    hotel.ask("My card is 4242 4242 4242 4242. What do I owe?")

    expect(hotel.page.locator('[data-step-type="user_message"]')).to_contain_text("My card is [card]")
    expect(hotel.page.locator("#thread-history")).to_contain_text("My card is [card]")
    expect(hotel.step("Check ·")).to_be_visible()
    assert not any("4242 4242" in frame for frame in hotel.frames)


def test_a_conversation_is_rated_downloaded_renamed_and_deleted(hotel):
    page = hotel.page
    hotel.ask(TWO_QUESTIONS)
    page.get_by_label("Not helpful").click()
    page.click("#submit-feedback")
    expect(page.locator(".negative-feedback-on")).to_be_visible()
    hotel.reload()
    expect(page.locator(".negative-feedback-on")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_text("conversation's receipt").click()
    assert "House rules" in download.value.path().read_text(encoding="utf-8")
    with page.expect_popup() as preview:
        page.get_by_text("Save as a scenario").click()
    with preview.value.expect_download() as download:
        preview.value.get_by_role("button", name="Download").click()
    assert "rated this answer down" in download.value.path().read_text(encoding="utf-8")
    with page.expect_popup() as projection:
        page.get_by_text("10,000 conversations").click()
    expect(projection.value.locator("main")).to_contain_text("illustration")

    entry = page.locator(f"#thread-{page.url.rpartition('/')[2]}")
    expect(entry.get_by_role("group")).to_be_attached()
    entry.get_by_role("link").press("Tab")
    page.keyboard.press("Enter")
    page.locator("#rename-thread").press("Enter")
    page.fill("#name", "<b>Dog</b>: yes")
    page.get_by_role("button", name="Confirm").click()
    expect(entry.get_by_role("link")).to_have_text("<b>Dog</b>: yes")
    entry.locator("#thread-options").click()
    page.click("#delete-thread")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#welcome-screen")).to_be_visible()
    hotel.reload()
    expect(entry).to_have_count(0)


def test_two_tabs_are_two_people_each_with_their_own_team_and_conversations(new_page, demos):
    customer = Chat(new_page(locale="es-AR"), demos, "litoral")
    customer.page.click("#chat-person")
    address = customer.page.locator("#chat-people a", has_text="Lucía").get_attribute("href")
    customer.page.keyboard.press("Escape")
    employee = Chat(customer.page.context.new_page(), demos, *address.split("/")[2:])

    employee.ask("¿Cuántos días de vacaciones me quedan?")
    customer.ask("¿Mi seguro cubre el granizo?")

    expect(employee.open("Agente · Asistente de RRHH")).to_contain_text("Agente colaborador")
    expect(customer.open("Agente · Asistente de siniestros")).to_contain_text("Asistente de coberturas")
    expect(customer.page.locator("#thread-history")).to_contain_text("granizo")
    expect(customer.page.locator("#thread-history")).not_to_contain_text("vacaciones")
    expect(customer.page.locator("#chat-team")).not_to_contain_text("RRHH")
    assert not any("rrhh" in frame.lower() for frame in customer.frames)


def test_a_hand_off_offers_the_operators_side_and_can_be_taken_back(new_page, demos):
    chat = Chat(new_page(locale="es"), demos, "litoral")
    chat.ask("Quiero hablar con una persona")
    chat.ask("¿Hay alguien?")
    card = chat.page.locator("[data-step-type]").last

    expect(card.get_by_text("Responder como operador")).to_have_attribute("href", re.compile("as=operador"))
    card.get_by_text("Volver con el asistente").click()

    expect(chat.page.locator(".chat-card")).to_have_count(0)
    expect(chat.ask("¿Cómo va mi siniestro SIN-1001?")).to_contain_text("SIN-1001")


def test_a_phone_in_taiwan_gets_chinese_and_nothing_wider_than_its_screen(new_page, demos):
    chat = Chat(new_page(locale="zh-TW", viewport=PHONE), demos, "bookshop")

    expect(chat.ask("买 2 本 Python 入门需要多少钱，有货吗？")).to_contain_text("136.00")
    expect(chat.open("已使用 智能体")).to_contain_text("问题")
    chat.page.click("#chat-team-button")
    expect(chat.page.locator("#chat-running-cost")).to_contain_text("累计费用")
    assert chat.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_preferences_and_language_are_chosen_once_and_kept(hotel):
    page = hotel.page
    page.click("#chat-menu-button")
    page.get_by_label("Larger text").check()
    page.get_by_label("Theme").select_option("dark")
    page.get_by_label("Language").select_option("es")

    expect(page.locator("#chat-input")).to_have_attribute("placeholder", "Escriba su mensaje")
    expect(page.locator("html.dark[data-large]")).to_be_attached()
    page.click("#chat-menu-button")
    page.locator('#chat-menu a[href^="/tokens"]').click()
    expect(page.locator('html.dark[data-large][lang="es"] main h1')).to_be_visible()


def test_the_keyboard_is_enough_progress_is_announced_and_axe_finds_nothing_serious(hotel):
    page = hotel.page
    assert_accessible(page, themes=["light"])
    page.keyboard.type(TWO_QUESTIONS)
    page.keyboard.press("Enter")
    expect(page.locator("#chat-news")).to_contain_text("is paid")

    page.locator("#chat-bar").get_by_text("Detailed").press("Enter")
    for heading in ("Used Model", "Cost ·", "Agent · Billing", "Tool ·"):
        hotel.step(heading).locator("h3 > button").first.press("Enter")
    expect(hotel.step("Tool ·").locator("table").first).to_be_visible()
    expect(page.get_by_label("Not helpful")).to_be_visible()
    assert_accessible(page)
