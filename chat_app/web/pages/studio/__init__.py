"""The Studio: a builder designs a team in the browser, tries it and publishes it."""

from fastapi import APIRouter

from chat_app.web.links import Link
from chat_app.web.pages.studio import (
    deletion,
    design,
    documents,
    publish_page,
    reach,
    team,
    trial,
    versions,
    website,
)

router = APIRouter()
for _module in (team, design, trial, documents, publish_page, versions, reach, deletion, website):
    router.include_router(_module.router)

links = [Link("studio.title", "/studio", roles=("builder", "admin"))]
