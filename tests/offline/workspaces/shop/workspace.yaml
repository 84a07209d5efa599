entry: support
