name: Till
description: Orders and refunds.
tools: [find_order, refund]
knowledge: [terms]
