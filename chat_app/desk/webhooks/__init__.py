"""Signed HTTP requests that tell a company's systems when staff are needed."""
