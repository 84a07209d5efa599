"""One module per group of commands. Each has a `commands` Typer, and defers its heavy imports."""
