title: true 不是数量
about: 库存专员的模型按脚本行事，故意传入错误的参数。
turns:
  - user: 买 1 本 Python 入门多少钱？
    expect:
      status: completed
      task_success: false
      calls: [{tool: quote, error: invalid_quantity}]
script:
  inventory:
    - calls: [{tool: lookup, with: {product_id: python-book}}]
    - calls: [{tool: quote, with: {product_id: python-book, quantity: true}}]
    - says: 数量无效，无法报价。
