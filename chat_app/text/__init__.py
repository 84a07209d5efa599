"""Message catalogues, folding and reading numbers."""
