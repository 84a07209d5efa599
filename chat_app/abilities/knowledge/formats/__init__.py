"""One reader a format. Each turns a file's bytes into blocks, and imports its library when it is used."""
