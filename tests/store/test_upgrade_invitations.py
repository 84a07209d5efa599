"""Links that were open before invitations knew who made them."""

from alembic import command
from alembic.config import Config as AlembicConfig
from sqlalchemy import insert, select, text

from chat_app.desk.config import Config
from chat_app.store import accounts, audit, tokens
from chat_app.store.database import database_url, make_engine
from chat_app.store.schema import MIGRATIONS, migrate

ACCOUNT = text("INSERT INTO accounts (id, name, disabled, created_at) VALUES (:id, :id, false, 0)")


def test_an_upgrade_ends_a_removed_persons_link_and_ties_the_rest_to_their_makers(home):
    engine = make_engine(database_url(Config().database_url, home))
    with engine.begin() as connection:
        config = AlembicConfig(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
        for id, maker in (("noor", "ada"), ("ben", "(terminal)"), ("removed", "ada")):
            connection.execute(ACCOUNT, {"id": id})
            audit.record(connection, "shop", maker, "account_made", id)
            tokens.issue(connection, "invitation", id, 3600)
            if id != "removed":
                row = {"account": id, "workspace": "shop", "role": "user", "groups": "[]"}
                connection.execute(insert(accounts.memberships), row)

    migrate(engine)

    with engine.connect() as connection:
        links = connection.execute(select(tokens.tokens)).all()
    engine.dispose()
    assert {link.account: link.label for link in links} == {"noor": "ada", "ben": ""}
