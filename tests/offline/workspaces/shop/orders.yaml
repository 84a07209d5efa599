name: Orders
description: Order tracking, returns and refunds.
tools: [find_order, my_orders, refund_order, change_address, place_order]
