"""frontdesk fetch-model"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command("fetch-model")
def fetch_model(
    model: Annotated[
        str | None, typer.Argument(help="As `embeddings` names it. By default, the installation's.")
    ] = None,
) -> None:
    """Download an embedding model now, so that search by meaning works with no network later."""
    from chat_app.abilities.knowledge.embedding import EmbeddingError
    from chat_app.abilities.knowledge.library import DOWNLOADING
    from chat_app.abilities.knowledge.model_files import model_files
    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Config

    provider, _, repository = (name := model or Config().embeddings).partition(":")
    if provider != "local" or Path(repository).is_absolute():
        raise typer.BadParameter(f'"{name}" is not a model to download. Write local:OWNER/NAME.')
    try:
        with progress_bar() as progress:
            files = model_files(repository, partial(progress, DOWNLOADING))
    except EmbeddingError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
    print(f"{name} is in {files.tokenizer.parent}")
