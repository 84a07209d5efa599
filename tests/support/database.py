"""A migrated database, for tests that need no desk."""

import pytest

from chat_app.desk.config import Config
from chat_app.store.database import Database, database_url
from chat_app.store.schema import migrate


@pytest.fixture
async def db(home):
    opened = Database(database_url(Config().database_url, home))
    await opened.prepare(migrate)
    yield opened
    await opened.close()
