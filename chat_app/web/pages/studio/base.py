"""What every Studio page needs: the builder, and the workspace's state."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends
from fastapi.responses import HTMLResponse

from chat_app.desk import access
from chat_app.desk.desk import Desk
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.web.pages.studio.labels import Labels


@dataclass
class Studio:
    page: Page

    @property
    def desk(self) -> Desk:
        return self.page.visitor.desk

    @property
    def id(self) -> str:
        return self.page.workspace.id

    @property
    def state(self) -> WorkspaceState:
        return self.desk.definitions.of(self.id)

    @property
    def words(self) -> Labels:
        return Labels(self.page.reader, self.state)

    def t(self, key: str, /, **values: object) -> str:
        return self.page.reader.t(key, **values)

    def path(self, agent_id: str, below: str = "") -> str:
        return f"/studio/agents/{quote(agent_id, safe='')}{below}"

    def url(self, agent_id: str, below: str = "") -> str:
        return self.page.url(self.path(agent_id, below))

    def render(self, name: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        shared = {
            "studio": self,
            "state": self.state,
            "words": self.words,
            "broken": self.desk.definitions.broken(self.id),
            "problems": [],
        }
        return self.page.render(f"studio/{name}.html", status, **shared | values)


async def studio_of(page: CurrentPage) -> Studio:
    access.require_role(page.person, page.workspace.id, "builder")
    await page.visitor.desk.definitions.refresh(page.workspace.id)
    return Studio(page)


CurrentStudio = Annotated[Studio, Depends(studio_of)]
