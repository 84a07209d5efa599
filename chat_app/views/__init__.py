"""A turn in words, tables and pictures, for every surface: the chat, pages, the terminal and the receipt."""
