entry: front
