"""Connecting a model in the chat, and the checks that `frontdesk doctor` shares with it."""
