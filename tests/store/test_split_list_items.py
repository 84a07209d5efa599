"""Published versions and Studio edits that were stored with "a, b" as one item."""

import json
from pathlib import Path

from alembic import command
from alembic.config import Config as AlembicConfig

from chat_app.desk.config import Config
from chat_app.store import edits, versions
from chat_app.store.database import begin_writing, database_url, make_engine
from chat_app.store.schema import MIGRATIONS, migrate


def agent(terms, audience=()):
    return {
        "name": "A",
        "audience": list(audience),
        "guardrails": [{"kind": "blocked_terms", "terms": terms}],
    }


def test_they_get_the_items_that_were_meant(home: Path):
    in_file = agent(["Smith, John", "Kite"])
    typed = agent(["Smith, John", "猎鹰，灰背隼"], ["staff, hr", "CN=IT,OU=Groups"])
    engine = make_engine(database_url(Config().database_url, home))
    with engine.begin() as connection:
        begin_writing(connection)
        first = AlembicConfig(attributes={"connection": connection})
        first.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(first, "0001")
        for definition in (agent(["Falcon, Merlin"]), in_file, typed):
            versions.add(connection, "shop", "a", json.dumps(definition), "Ada", None)
        edits.save_agent(
            connection, edits.AgentEdit("shop", "a", json.dumps(typed), json.dumps(in_file), 0, "Ada")
        )

    migrate(engine)

    with engine.connect() as connection:
        published = [json.loads(each.definition) for each in versions.history(connection, "shop", "a")]
        edit = edits.of_agents(connection, "shop")["a"]
    engine.dispose()
    meant = agent(["Smith, John", "猎鹰", "灰背隼"], ["staff", "hr", "CN=IT,OU=Groups"])
    assert published == [meant, in_file, agent(["Falcon", "Merlin"])]
    assert (json.loads(edit.definition), json.loads(edit.original)) == (meant, in_file)
