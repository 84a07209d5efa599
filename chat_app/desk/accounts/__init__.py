"""Accounts, logins and API keys, and who may manage them."""
