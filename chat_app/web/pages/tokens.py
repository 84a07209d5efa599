"""Type a text, and see it split into tokens and priced."""

from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from chat_app.views.cost_projection import CONVERSATIONS, prices_note
from chat_app.views.costs import exchange_note
from chat_app.views.tokens import Tokenizers, available_models, price_text
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.workspace.workspace import Workspace

router = APIRouter()
links = [Link("tokens.title", "/tokens", for_customers=False)]

MAX_CHARACTERS = 100_000
_SHOWN_PIECES = 2000


# Not async: the price list and a tokenizer are slow to open, so this runs in a thread.
@router.api_route("/tokens", methods=["GET", "POST"])
def tokens(page: CurrentPage) -> HTMLResponse:
    reader, workspace = page.reader, _visible_workspace(page)
    tokenizers = Tokenizers(page.visitor.desk.config.home)
    models = available_models(workspace, tokenizers)
    posted = page.request.method == "POST"
    chosen = [model for model in models if not posted or model in page.form.getlist("model")]
    text = page.typed("text", reader.t("tokens.example"))
    error = ""
    if len(text) > MAX_CHARACTERS:
        error = reader.t(
            "tokens.too_long", length=reader.number(len(text)), limit=reader.number(MAX_CHARACTERS)
        )
    splits, rows = ([], []) if error else price_text(text, chosen, workspace, tokenizers)
    return page.render(
        "tokens.html",
        400 if error else 200,
        text=text,
        error=error,
        models=models,
        chosen=chosen,
        splits=splits,
        shown=_SHOWN_PIECES,
        rows=rows,
        times=CONVERSATIONS,
        notes=[prices_note(workspace, reader), exchange_note(reader)],
    )


def _visible_workspace(page: Page) -> Workspace:
    """A role that is not shown costs is not told which models the workspace uses, or what it pays."""
    workspace = page.workspace
    if page.visitor.desk.visibility.sight_of(page.person, workspace.id) == "details":
        return workspace
    settings = workspace.settings.model_copy(update={"model": "offline", "prices": {}})
    return replace(workspace, settings=settings, agents={})
