"""Pages beside the chat. A module here with a `router` is served."""
