name: 规约顾问
description: 小区管理规定。
knowledge: [rules]
