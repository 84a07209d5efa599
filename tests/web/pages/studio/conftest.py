import httpx
import pytest
from bs4 import BeautifulSoup

from chat_app.web.app import create_app
from tests.support.studio import write_shop


class Screen:
    """A page in a browser without scripts."""

    def __init__(self, client, response):
        self.client = client
        self.status = response.status_code
        self.soup = BeautifulSoup(response.text, "html.parser")
        self.text = " ".join(self.soup.main.get_text(" ").split())

    def value(self, name):
        return self._fields(self.soup.main).get(name, [None])[0]

    def error(self, name):
        return self.soup.find(id=f"{name}-error").get_text()

    async def press(self, label, typed=None, files=None):
        buttons = self.soup.main.find_all("button")
        button = next(each for each in buttons if label in (each.get_text().strip(), each.get("aria-label")))
        form = button.find_parent("form")
        pressed = {button["name"]: button["value"]} if button.has_attr("name") else {}
        data = self._fields(form) | pressed | (typed or {})
        return Screen(self.client, await self.client.post(form["action"], data=data, files=files))

    @staticmethod
    def _fields(form):
        fields = {}
        for field in form.select("input[name]:not([type=file]), textarea, select"):
            if field.name == "select":
                value = (field.find("option", selected=True) or field.option)["value"]
            else:
                value = field.get_text().removeprefix("\n") if field.name == "textarea" else field["value"]
            if field.get("type") != "checkbox" or field.has_attr("checked"):
                fields.setdefault(field["name"], []).append(value)
        return fields


@pytest.fixture
async def folder(desk, tmp_path):
    folder = write_shop(tmp_path, sees={"user": "agents"})
    await desk.add_workspace(folder)
    return folder


@pytest.fixture
async def visit(desk, folder):
    transport, headers = (
        httpx.ASGITransport(create_app(desk)),
        {"accept": "text/html", "accept-language": "en"},
    )
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost", headers=headers, follow_redirects=True
    ) as client:

        async def visit(path="", person="bea", **query):
            return Screen(client, await client.get(f"/studio{path}", params={"as": person, **query}))

        visit.client = client
        yield visit
