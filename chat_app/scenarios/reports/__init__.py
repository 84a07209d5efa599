"""A run of scenarios for a terminal, a script, a CI server and a browser."""
