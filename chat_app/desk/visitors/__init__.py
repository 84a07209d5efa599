"""The visitors of a workspace's website: those whom it signs in, and anonymous guests."""
