"""Masking personal details before words enter a document or a scenario."""
