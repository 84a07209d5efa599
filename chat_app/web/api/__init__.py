"""Routes for programs. A module here with a `router` is served."""
