from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import Chat
from tests.support.server import Server
from tests.support.workspaces import write_workspace

ANSWER = "We repair or replace it for two years."
TEAM = {
    "front": {"collaborators": ["rules"]},
    "rules": {"description": "Returns and warranties.", "knowledge": ["rules"]},
}
FILES = {"knowledge/rules/returns.md": "# Returns\n\nYou may return a kettle within 30 days."}
PEOPLE = {name: {"name": name.title()} for name in ("ana", "ben", "cy", "dee")}
QUESTIONS = {
    "ana": "Is there a warranty on toasters?",
    "ben": "What warranty does a toaster have?",
    "cy": "How long is the toaster warranty?",
}


def test_three_customers_question_becomes_an_answer_that_a_scenario_guards(new_page, tmp_path):
    people = PEOPLE | {"bea": {"name": "Bea", "role": "builder"}}
    folder = write_workspace(tmp_path / "shop", TEAM, files=FILES, people=people, reviewer="builder")
    with Server(tmp_path / "home", folder) as server:
        customers = new_page()
        for person, question in QUESTIONS.items():
            expect(Chat(customers, server, "shop", person).ask(question)).not_to_contain_text("two years")

        page = new_page()
        page.goto(f"{server.url}/review/queue?as=bea")
        page.locator('main a[href^="/review/queue/"]').click()  # Strict: there is one item.
        expect(page.get_by_role("link", name="3 conversations")).to_be_visible()
        expect(page.get_by_text("This holds simulated answers")).to_be_visible()
        page.get_by_role("link", name="Fix it").click()
        page.get_by_label("Heading").fill("Toaster warranty")
        page.get_by_role("textbox", name="Answer").fill(ANSWER)
        page.get_by_role("button", name="Try it").click()

        expect(page.locator(".fix-side:first-child")).to_contain_text(["Unanswered"] * 3)
        expect(page.locator(".fix-side:last-child")).to_contain_text([ANSWER] * 3)
        assert_accessible(page)
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_role("button", name="Publish").click()
        expect(page.get_by_role("status")).to_contain_text("The fix is published.")

        answer = Chat(customers, server, "shop", "dee").ask("Do your toasters come with a warranty?")
        expect(answer).to_contain_text(ANSWER)

        page.get_by_role("link", name="toaster-warranty", exact=True).click()
        scenario = page.url
        page.get_by_role("button", name="Run it").click()
        expect(page.get_by_text("The scenario passes.")).to_be_visible()

        page.goto(f"{server.url}/studio/agents/rules?as=bea")
        page.on("dialog", lambda dialog: dialog.accept())
        page.set_viewport_size({"width": 1366, "height": 500})
        page.get_by_role("button", name="Remove: toaster-warranty.md").click()
        expect(page.locator(":focus").get_by_role("button", name="Remove it anyway")).to_be_in_viewport()
        page.get_by_role("button", name="Remove it anyway").click()
        expect(page.get_by_role("link", name="Toaster warranty", exact=True)).to_have_count(0)

        page.goto(scenario)
        page.get_by_role("button", name="Run it").click()
        expect(page.get_by_text("1 scenario does not pass.")).to_be_visible()
