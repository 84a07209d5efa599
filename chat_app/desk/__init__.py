"""The use cases, and who may do them."""
