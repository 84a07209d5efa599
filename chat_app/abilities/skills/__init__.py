"""Agent Skills: instructions that a model opens when a task needs them."""
