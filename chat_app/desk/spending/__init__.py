"""Caps, the ledger and usage reports."""
