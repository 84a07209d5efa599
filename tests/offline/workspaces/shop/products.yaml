name: Products
description: Stock levels and shipping quotes.
tools: [check_stock, shipping_cost]
