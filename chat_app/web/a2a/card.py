"""A workspace's agent card, as one caller may see it."""

from urllib.parse import quote, urlencode

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from chat_app.desk.access import agents_in_service
from chat_app.desk.errors import Refused
from chat_app.web.identity import public_address
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace


def respond(request: Request, person: Person, workspace: Workspace) -> Response:
    settings, is_local = workspace.settings, request.app.state.desk.mode.local
    agents = [workspace.agents[id] for id in agents_in_service(workspace, person)]
    if not agents:
        raise Refused("not_found", "web.no_workspace", workspace=workspace.id)
    address = f"{public_address(request)}/a2a/{quote(workspace.id, safe='')}"
    if is_local and "as" in request.query_params:
        address += f"?{urlencode({'as': request.query_params['as']})}"
    name = settings.title or workspace.id
    description = settings.description or name
    skills = [
        AgentSkill(id=each.id, name=each.name, description=each.description, examples=each.examples)
        for each in agents
    ]
    if person.is_customer:  # Agents' descriptions and examples are prompts, which customers are not shown.
        skills = [AgentSkill(id=workspace.id, name=name, description=description, examples=settings.starters)]
    for skill in skills:
        skill.tags.append(skill.id)  # The protocol requires one.
    card = AgentCard(
        name=name,
        description=description,
        version=str(workspace.agents[settings.entry].version or 0),
        supported_interfaces=[
            AgentInterface(url=address, protocol_binding="JSONRPC", protocol_version=version)
            for version in ("1.0", "0.3")
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False),
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain"],
        skills=skills,
    )
    if not is_local:
        bearer = SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))
        card.security_schemes["bearer"].CopyFrom(bearer)
        card.security_requirements.append(SecurityRequirement(schemes={"bearer": StringList()}))
    return JSONResponse(agent_card_to_dict(card))
