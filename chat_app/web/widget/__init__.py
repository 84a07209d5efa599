"""The chat inside the website widget's frame."""
