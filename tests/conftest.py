"""Every test gets its own home and database, and no way to reach a real provider or model hub."""

import gc
import os

import pytest
from argon2 import PasswordHasher, profiles

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from tests.quick_store import create_engine_sharing_cache, replaying_upgrade
from tests.support import postgres

pytest_plugins = [
    "tests.support.browser",
    "tests.support.database",
    "tests.support.environment",
    "tests.support.firm",
    "tests.support.help_desk",
    "tests.support.server",
    "tests.tiers",
]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported lasts the whole run, so the garbage collector need not keep scanning it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _no_real_settings():
    with pytest.MonkeyPatch.context() as patch, postgres.KEPT:
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith(("FRONTDESK_", "OTEL_")):
                patch.delenv(name)
        # No model is downloaded, here or in a child process, unless a test or TEST_EMBEDDINGS names one.
        patch.setenv("FRONTDESK_EMBEDDINGS", os.environ.get("TEST_EMBEDDINGS", "off"))
        yield


@pytest.fixture(autouse=True)
def home(_no_real_settings, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FRONTDESK_HOME", str(folder))
    with postgres.database_if_asked() as url:
        if url:
            monkeypatch.setenv("FRONTDESK_DATABASE_URL", url)
        yield folder


@pytest.fixture(autouse=True)
def _quick_store(request, monkeypatch):
    if request.path.parent.name != "store":  # Those tests are about the migrations and engines themselves.
        monkeypatch.setattr("alembic.command.upgrade", replaying_upgrade)
        monkeypatch.setattr("chat_app.store.database.create_engine", create_engine_sharing_cache)


@pytest.fixture(autouse=True)
def _quick_password_hashes(monkeypatch):
    cheapest = PasswordHasher.from_parameters(profiles.CHEAPEST)
    monkeypatch.setattr("chat_app.desk.accounts.passwords.hasher", cheapest)


@pytest.fixture
async def desk():
    async with Desk.open(mode=Mode(local=True)) as opened:
        yield opened
