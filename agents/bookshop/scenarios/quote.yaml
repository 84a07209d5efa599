title: 有货，并给出总价和它的出处
turns:
  - user: 买 2 本 Python 入门需要多少钱，有货吗？
    expect:
      task_success: true
      calls:
        - {tool: lookup, with: {product_id: python-book}, returns: {stock: 3, unit_price_cents: 6800}}
        - {tool: quote, with: {product_id: python-book, quantity: 2}, returns: {total_cents: 13600}}
      counts: {model_calls: 5, tool_calls: 2, consultations: 1}
      says: [有货, 136.00 元]
