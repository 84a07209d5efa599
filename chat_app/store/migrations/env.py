"""Alembic's entry point. `chat_app.store.schema` hands it a connection that holds the lock."""

from alembic import context

from chat_app.store.schema import all_tables

context.configure(
    connection=context.config.attributes["connection"], target_metadata=all_tables(), render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
