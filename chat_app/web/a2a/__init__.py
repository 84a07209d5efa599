"""Serves each workspace as an A2A agent. `web/api/a2a.py` imports it, and so the SDK, on first use."""
