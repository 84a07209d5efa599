# 青禾书店是虚构的，书目、价格和库存也是。
format: 1
title: 青禾书店
description: 查库存、算价格，每一分钱都有出处。
order: 4
entry: assistant
language: zh
timezone: Asia/Shanghai
brand:
  name: 青禾书店
  colour: "#a8431f"
  welcome: 可以查库存、问价格，不会下单，也不会扣款。本店纯属虚构。
starters:
  - 买 2 本 Python 入门需要多少钱，有货吗？
  - 《算法图说》还有货吗？
  - 买 4 本 Python 入门要多少钱？
  - Python 入门和数据库原理各买一本，哪个便宜？
people:
  customer: {name: 林晓}
  manager: {name: 周店长, role: admin}
limits: {model_calls: 5} # 刚好够咨询一次、调用两个工具
labels: {product_id: 图书编号, quantity: 数量, title: 书名, stock: 库存, availability: 状态, unit_price_cents: 单价, total_cents: 总价}
