"""Markdown and MDX, and what site generators add to them."""
