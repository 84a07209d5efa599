"""`frontdesk tokenizer`: keep a model's tokenizer, so that the tokens page is exact for it."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

commands = typer.Typer()


@commands.command()
def tokenizer(
    model: Annotated[str, typer.Argument(help="The model as a workspace names it, such as ollama:qwen3.")],
    source: Annotated[str, typer.Argument(help="Its tokenizer.json, or its Hugging Face repository.")],
) -> None:
    """Keep a model's tokenizer, so that the tokens page is exact for it, offline too."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from chat_app.desk.config import Config
    from chat_app.views.tokens import Tokenizers

    is_file = Path(source).exists() or source.lower().endswith(".json")
    try:
        content = Path(source if is_file else hf_hub_download(source, "tokenizer.json")).read_bytes()
        text = content.decode("utf-8-sig")
        Tokenizer.from_str(text).compile()
    except Exception as error:  # The tokenizers library raises nothing narrower.
        _refuse(
            f"No tokenizer was read from {source}: {error}\nGive a tokenizer.json, or a repository with one."
        )
    file = Tokenizers(Config().home).file(model)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    print(f"The tokens page is now exact for {model}.")


def _refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)
