title: 没有的书、无效的数量和库存不足，都如实说明
turns:
  - user: 买 1 本《量子园艺》多少钱？
    expect:
      status: completed
      task_success: false
      calls: [{tool: lookup, error: not_found}]
      never_calls: [quote]
  - user: 有《红楼梦》吗？
    expect:
      calls: [{tool: lookup, with: {product_id: 红楼梦}, error: not_found}]
  - user: 买 -1 本 Python 入门多少钱？
    expect:
      status: completed
      task_success: false
      calls: [{tool: quote, with: {quantity: -1}, error: invalid_quantity}]
  - user: 买 4 本 Python 入门要多少钱？
    expect:
      status: completed
      task_success: false
      calls: [{tool: quote, error: insufficient_stock}]
      says: [库存不足]
