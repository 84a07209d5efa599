"""HTTP to any provider: connections, event streams and what their errors mean."""
