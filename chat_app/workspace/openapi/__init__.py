"""Reads OpenAPI descriptions, and makes tools of their operations. `abilities/openapi/` calls them."""
