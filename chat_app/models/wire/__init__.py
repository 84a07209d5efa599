"""Shared by every protocol: HTTP, event streams, errors, token counts and reply clean-up."""
