"""One Model protocol, the providers behind it, and prices."""
