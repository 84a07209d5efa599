"""One module per group of commands. Each has a `commands` Typer and imports heavy things late."""
