"""The person and workspace of a chat connection, from its address and cookies."""

from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends
from starlette.requests import HTTPConnection

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store.threads import Thread
from chat_app.views.reader import Depth, Reader
from chat_app.web.identity import Visitor, locale_of, visitor_of
from chat_app.web.links import chat_path, file_path
from chat_app.workspace.definitions import Person, Role
from chat_app.workspace.workspace import Workspace

PREFIX = "/chat/{workspace_id}/{acting_as}"
DEPTH_COOKIE = "frontdesk_depth"


@dataclass(frozen=True)
class ChatUser:
    visitor: Visitor
    workspace: Workspace
    person: Person
    reader: Reader

    @property
    def desk(self) -> Desk:
        return self.visitor.desk

    @property
    def is_presenter(self) -> bool:
        """In local mode, outside customer view: they may switch person and connect a model."""
        return self.visitor.local and not self.person.is_customer

    @property
    def builds(self) -> bool:
        return self.desk.visibility.builds(self.person, self.workspace.id)

    @property
    def sees_details(self) -> bool:
        return self.workspace.settings.sight_of(self.person) == "details"

    @property
    def path(self) -> str:
        return chat_path(self.workspace.id, self.person)

    def address(self, page: str, **query: str) -> str:
        """A page's address, opened as this person."""
        who = {"as": self.person.id} if self.visitor.local else {}
        if self.visitor.local and self.person.is_customer:
            who["shown_to"] = "customer"
        return f"{page}?{urlencode({'workspace': self.workspace.id, **who, **query})}"

    def file_address(self, thread_id: str, name: str) -> str:
        return self.address(file_path(thread_id, name))

    def someone_with(self, roles: tuple[Role, ...]) -> "ChatUser | None":
        """This user if they have one of the roles, or else a person whom the visitor may switch to."""
        if not roles or self.person.role in roles:
            return self
        return self.someone_else_with(roles)

    def switched_to(self, person_id: str) -> "ChatUser | None":
        people = self.visitor.people(self.workspace.id)
        return next((replace(self, person=each) for each in people if each.id == person_id), None)

    def someone_else_with(self, roles: tuple[Role, ...]) -> "ChatUser | None":
        """Another person with one of the roles, whom the visitor may switch to."""
        others = [each for each in self.visitor.people(self.workspace.id) if each.id != self.person.id]
        return next(
            (replace(self, person=each) for role in roles for each in others if each.role == role), None
        )

    async def own_thread(self, thread_id: str) -> Thread:
        """The chat shows a person their own conversations, even if they may read others elsewhere."""
        thread = await self.desk.threads.get(self.person, thread_id)
        if (thread.workspace, thread.owner) != (self.workspace.id, self.person.id):
            raise Refused("not_found", "chat.no_conversation")
        return thread

    async def own_turns(self, thread_id: str) -> list[Turn]:
        await self.own_thread(thread_id)
        return await self.desk.threads.read_turns(self.person, thread_id)


async def user_of(connection: HTTPConnection) -> ChatUser:
    return await user_at(connection, depth_named(connection.cookies.get(DEPTH_COOKIE)))


async def user_at(connection: HTTPConnection, depth: Depth) -> ChatUser:
    visitor = await visitor_of(connection)
    workspace_id = connection.path_params["workspace_id"]
    person = visitor.require(workspace_id)
    workspace = visitor.desk.workspace(workspace_id)
    depth = depth if workspace.settings.sight_of(person) == "details" else "simple"
    return ChatUser(visitor, workspace, person, Reader.of(workspace, locale_of(connection), depth))


def depth_named(name: object) -> Depth:
    return "detailed" if name == "detailed" else "simple"


CurrentUser = Annotated[ChatUser, Depends(user_of)]
