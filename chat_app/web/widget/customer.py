"""The person behind a request from the widget's frame, known by their bearer token alone."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store.threads import Thread
from chat_app.views.reader import Reader
from chat_app.web.api.routing import OpenAIErrors
from chat_app.web.identity import api_visitor_of, locale_of
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

PREFIX = "/widget/{workspace}"


@dataclass(frozen=True)
class Customer:
    desk: Desk
    workspace: Workspace
    person: Person
    reader: Reader

    async def own_thread(self, thread_id: str) -> Thread:
        return await self.desk.visibility.own_thread(self.person, thread_id, workspace_id=self.workspace.id)


async def customer_of(request: Request, workspace: str) -> Customer:
    visitor = await api_visitor_of(request)
    if visitor.from_website is None:
        raise Refused("unknown", "visitors.needs_token")
    person, found = visitor.require(workspace), visitor.desk.workspace(workspace)
    return Customer(visitor.desk, found, person, Reader.of(found, locale_of(request)))


CurrentCustomer = Annotated[Customer, Depends(customer_of)]


def panel_router() -> APIRouter:
    """Its errors have the shape of `/v1`'s, which the frame calls too."""
    return APIRouter(prefix=PREFIX, route_class=OpenAIErrors)
