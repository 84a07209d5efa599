"""What Chainlit's page requests as it starts: its settings and its translations."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from chainlit.config import TRANSLATIONS_DIR, FeaturesSettings, SpontaneousFileUploadFeature, UISettings
from fastapi import APIRouter
from fastapi.responses import RedirectResponse

from chat_app.desk.conversations.files import takes_uploads
from chat_app.text.catalogue import t
from chat_app.web.chat.chat_user import CurrentUser
from chat_app.web.chat.html import literal
from chat_app.web.chat.page import offline_note

router = APIRouter()


@router.get("/auth/config")
async def sign_in_settings() -> dict[str, Any]:
    """Chainlit lists conversations only if login is required. The page's address names the user."""
    return {"requireLogin": True, "oauthProviders": []}


@router.get("/login")
async def sign_in() -> RedirectResponse:
    """Chainlit redirects here when a login has ended."""
    return RedirectResponse("/")


@router.get("/project/settings")
async def settings(chat_user: CurrentUser) -> dict[str, Any]:
    # The server says why a file cannot be taken, in the person's language; Chainlit would say it in English.
    uploads = SpontaneousFileUploadFeature(
        enabled=takes_uploads(chat_user.workspace, chat_user.person),
        accept=[],
        max_files=100,
        max_size_mb=10_000,
    )
    features = FeaturesSettings(
        edit_message=False,
        user_message_markdown=False,
        spontaneous_file_upload=uploads,
    )
    return {
        "ui": UISettings(
            name="Frontdesk", confirm_new_chat=False, logo_file_url="/public/mark.svg"
        ).model_dump(),
        "features": features.model_dump(),
        "dataPersistence": True,
        "threadResumable": True,
        "chatProfiles": [],
        "starters": [{"label": text, "message": text} for text in chat_user.workspace.settings.starters],
    }


@router.get("/project/translations")
async def translations(chat_user: CurrentUser) -> dict[str, Any]:
    language = chat_user.reader.language
    words = json.loads(_chainlit_translations(language))
    words["chat"]["input"]["placeholder"] = t("chat.placeholder", language)
    caution = "chat.watermark" if chat_user.sees_details else "chat.watermark_for_customers"
    words["chat"]["watermark"] = literal(offline_note(chat_user) or t(caution, language))
    words["threadHistory"]["sidebar"]["empty"] = t("chat.no_conversations", language)
    return {"translation": words}


@cache
def _chainlit_translations(language: str) -> str:
    folder = Path(TRANSLATIONS_DIR)  # Its files are named like es.json and zh-CN.json.
    return min(folder.glob(f"{language}[-.]*json"), default=folder / "en-US.json").read_text(encoding="utf-8")
