name: 收费处
description: 物业费和停车费。
tools: [parking_fee]
