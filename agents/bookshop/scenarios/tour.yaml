title: 每一分钱都有出处
about: 看看价格从哪里来，以及办不到的时候助手怎么说。
tour: true
turns:
  - user: 买 2 本 Python 入门需要多少钱，有货吗？
    note: 库存专员先查书目，再算总价。点开步骤，就能看到 136 元是怎么来的。
    expect: {task_success: true, says: [136.00 元]}
  - user: 那 4 本呢？
    note: 助手记得说的是哪本书。库存只有 3 本，它会如实相告，不会硬报一个价。
    expect: {calls: [{tool: quote, error: insufficient_stock}]}
  - user: Python 入门和数据库原理各买一本，哪个便宜？
    note: 两本书同时查询，再比较价格。
    expect: {in_parallel: [quote, quote], says: [11.50 元]}
  - user: 《量子园艺》有货吗？
    note: 书目里没有的书，它不会编造。回答下面的“费用”，是书店要为 AI 支付的钱。
    expect: {calls: [{tool: lookup, error: not_found}]}
