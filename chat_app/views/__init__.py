"""A step tree in words: sentences, money and the receipt."""
