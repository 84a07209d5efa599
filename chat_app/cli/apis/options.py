"""The options that choose operations, and say where they go."""

from dataclasses import dataclass
from typing import Annotated

import typer

Operations = Annotated[
    list[str] | None, typer.Option("--operation", "-o", help="An operation to add. Repeat it, or use commas.")
]
Search = Annotated[str, typer.Option(help="Only the operations that have all these words.")]
Reads = Annotated[bool, typer.Option("--reads", help="Add every listed operation that only reads.")]
Everything = Annotated[bool, typer.Option("--all", help="Add every listed operation.")]
AgentId = Annotated[str | None, typer.Option("--agent", help="The agent that gets them, new or existing.")]
ApiName = Annotated[str | None, typer.Option("--name", help="The API's name, as in shop.getOrder.")]
Bind = Annotated[
    list[str] | None, typer.Option(help="Fill a parameter from who is asking: customer=user.external_id")
]


@dataclass(frozen=True)
class Options:
    operations: list[str] | None
    search: str
    reads: bool
    everything: bool
    agent_id: str | None
    api_name: str | None
    bind: list[str] | None

    @property
    def chooses(self) -> bool:
        return bool(self.operations or self.reads or self.everything)
