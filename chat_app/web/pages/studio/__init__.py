"""The Studio: a builder designs a team in the browser, tries it and publishes it."""

from fastapi import APIRouter

from chat_app.web.links import Link
from chat_app.web.pages.studio import design, documents, publish_page, team, trial, versions

router = APIRouter()
for _module in (team, design, trial, documents, publish_page, versions):
    router.include_router(_module.router)

links = [Link("studio.title", "/studio", roles=("builder", "admin"))]
