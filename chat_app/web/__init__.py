"""The server: the chat, the pages and the HTTP API."""
