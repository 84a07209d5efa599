"""A conversation's folder: the workspace's files, the person's uploads, and what agents write."""
