"""A scenario played for an audience, a move at a time. It knows no screen."""
