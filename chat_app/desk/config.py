"""Settings of the installation, from FRONTDESK_* variables, and the mode that a desk is opened in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.store.database import CONNECTIONS
from chat_app.workspace.home import default_home


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FRONTDESK_", env_ignore_empty=True)

    home: Path = Field(default_factory=default_home)
    database_url: str | None = None
    database_connections: int = Field(default=CONNECTIONS, gt=0)
    """For queries to PostgreSQL, in each process."""
    model: str | None = None
    """Overrides every agent's model."""
    embeddings: str = DEFAULT_MODEL
    """The model for search by meaning, or `off`, in the workspaces that name none."""
    retries: int = Field(default=2, ge=0)
    model_timeout: float = Field(default=60, gt=0)
    """Seconds to wait for a provider's next bytes."""
    max_turns: int = Field(default=500, gt=0)
    """The ceiling on turns in one process, however little they cost. Load is limited by `Admission`."""
    offline_pace: float = Field(default=1, ge=0)
    """How slowly the stand-in works in the browser, so that steps can be seen running. 0 is at once."""
    cache: Path | None = None
    """Where search indexes go; by default, in `home`. It may be deleted at any time."""
    scratch: bool = False
    """A throwaway store, as for a test run: it is not synced to disk, and no spending cap applies."""

    @classmethod
    def with_model(cls, model: str | None) -> Self:
        """With none, FRONTDESK_MODEL still counts."""
        return cls(model=model) if model else cls()


@dataclass
class Mode:
    """How far callers are trusted. The defaults are the safe ones, for a server where people sign in."""

    local: bool = False
    """Nobody signs in: callers are the workspace's `people`, and all of them may read the prompts."""
    run_by_author: bool = False
    """The caller holds the workspace's files, and so may also talk to agents that are not in service."""
    pace: float = 0.0
    """How slowly the stand-in works. 0 is at once."""
