name: Orders
description: Where an order is, and when it will arrive.
instructions: Look an order up before you speak of it.
examples:
  - Where is my order?
  - Has my parcel shipped?
tools: [find_order]     # from tools.py
