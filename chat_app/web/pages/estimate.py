"""One agent or a team? The estimate, with a chart."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from chat_app.desk.errors import Refused
from chat_app.views.estimate import PARSERS, WINDOW, Estimate
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage

router = APIRouter()
links = [Link("estimate.title", "/estimate", for_customers=False)]

_EXAMPLE = {"shared": "1000", "parts": "2500, 3000, 2000", "window": str(WINDOW)}


@router.get("/estimate")
async def estimate(page: CurrentPage) -> HTMLResponse:
    typed = {name: page.typed(name, example) for name, example in _EXAMPLE.items()}
    coupled = bool(page.typed("coupled"))
    numbers, errors = {}, {}
    for name, text in typed.items():
        try:
            numbers[name] = PARSERS[name](text, page.reader.locale)
        except Refused as refusal:
            errors[name] = refusal.sentence(page.reader.language)
    found = None if errors else Estimate(**numbers, coupled=coupled)
    return page.render(
        "estimate.html", 400 if errors else 200, typed=typed, coupled=coupled, errors=errors, found=found
    )
