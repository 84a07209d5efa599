"""Tours: a scenario played for an audience, a move at a time. The UI is in web/chat/tours."""
