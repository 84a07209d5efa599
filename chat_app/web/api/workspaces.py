"""What a client needs to draw a workspace's empty chat."""

from pydantic import Field

from chat_app.desk.conversations.files import takes_uploads
from chat_app.web.api.routing import Caller, v1_router
from chat_app.web.api.schemas import Named, Shape
from chat_app.workspace.definitions import Role

router = v1_router("Workspaces")


class You(Named):
    role: Role


class Workspace(Shape):
    id: str
    title: str
    description: str
    starters: list[str] = Field(description="Suggested first messages.")
    takes_uploads: bool
    you: You


@router.get("/workspaces/{workspace}")
async def get_workspace(caller: Caller, workspace: str) -> Workspace:
    """Its title and starters, and who the caller is in it."""
    person, found = caller.require(workspace), caller.desk.workspace(workspace)
    return Workspace(
        id=found.id,
        title=found.settings.title,
        description=found.settings.description,
        starters=found.settings.starters,
        takes_uploads=takes_uploads(found, person),
        you=You(id=person.id, name=person.name, role=person.role),
    )
