"""An author's tools: declaring them, checking their arguments and calling them."""
