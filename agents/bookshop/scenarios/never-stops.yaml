title: 停不下来的模型在五次决策后被叫停
about: 模型按脚本行事，不断重复同一个调用。
agent: inventory
turns:
  - user: Python 入门有货吗？
    expect:
      status: budget_exhausted
      counts: {model_calls: 5}
script:
  inventory:
    - calls: [{tool: lookup, with: {product_id: python-book}}]
      repeats: true
