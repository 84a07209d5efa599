"""The stand-in: a Model that works from what an author declared, with no key or download."""
