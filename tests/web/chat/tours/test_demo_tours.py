"""Each demo's tour, in its own language. `new_page` fails a test in which a request leaves the machine."""

import pytest
from playwright.sync_api import expect

from chat_app.scenarios.loader import load_scenarios
from chat_app.text.catalogue import t
from chat_app.workspace.folders import find_workspace
from chat_app.workspace.loader import load_workspace
from tests.support.browser import PHONE, PROJECTOR
from tests.support.tours import LOCALES, TourChat


@pytest.mark.parametrize("size", [PROJECTOR, PHONE], ids=["projector", "phone"])
@pytest.mark.parametrize("demo", LOCALES)
def test_each_demo_offers_a_tour_that_holds_and_keeps_its_answers_in_view(demos, new_page, demo, size):
    [scenario] = load_scenarios(load_workspace(find_workspace(demo)), ["tour"])
    tour = TourChat(new_page(viewport=size, locale=LOCALES[demo]), demos, demo)
    expect(tour.page.locator(".tour-invitation")).to_be_in_viewport(ratio=1)
    tour.begin()
    expect(tour.bar).to_contain_text(t("tour.offline", LOCALES[demo]))
    for number, move in enumerate(scenario.turns, 1):
        tour.go_on(number)
        assert not tour.has("trouble"), tour.bar.text_content()
        expect(tour.caption).to_have_text(move.note)
        expect(tour.answers.last).to_be_in_viewport()
        composer = tour.page.locator("#message-composer").bounding_box()
        assert composer["y"] + composer["height"] <= tour.bar.bounding_box()["y"]
    expect(tour.next).to_have_text(t("tour.finish", LOCALES[demo]))
    expect(tour.next).to_be_in_viewport(ratio=1)
    assert tour.page.evaluate("document.documentElement.scrollWidth") == size["width"]
