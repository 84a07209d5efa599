"""The workspaces that a process serves."""
