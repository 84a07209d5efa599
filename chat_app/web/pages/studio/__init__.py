"""The Studio: a builder designs a team in the browser, tries it and publishes it."""

from fastapi import APIRouter

from chat_app.web.links import Link
from chat_app.web.pages.studio import (
    deletion,
    design,
    documents,
    new_scenario,
    publish_page,
    reach,
    scenarios,
    team,
    trial,
    versions,
    website,
)

router = APIRouter()
for _module in (
    *(team, design, trial, documents, publish_page, versions, reach, deletion, website),
    *(scenarios, new_scenario),
):
    router.include_router(_module.router)

links = [Link("studio.title", "/studio", roles=("builder", "admin"))]
