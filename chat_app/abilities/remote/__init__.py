"""Specialists that run elsewhere.

Each key of `remote` that names a kind has a module here, with `async def ask(call: RemoteCall) -> str`.
"""
