"""Copies a help site into a knowledge base: `frontdesk import`."""
