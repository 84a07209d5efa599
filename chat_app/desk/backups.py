"""Backing up, restoring and moving the whole store. No desk is opened, since that would migrate it.

Each returns the number of conversations copied, or raises CopyRefused.
"""

from pathlib import Path

from sqlalchemy import URL

from chat_app.desk.config import Config
from chat_app.store import backups
from chat_app.store.database import database_url


def back_up(config: Config, file: Path) -> int:
    return backups.back_up(_store(config), file)


def restore(config: Config, file: Path) -> int:
    return backups.restore(file, _store(config))


def move(config: Config, address: str) -> int:
    return backups.copy(_store(config), database_url(address, Path()))


def _store(config: Config) -> URL:
    config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return database_url(config.database_url, config.home)
