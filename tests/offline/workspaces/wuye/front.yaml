name: 物业前台
description: 小区物业服务。
collaborators: [repairs, fees, rules]
hand_off: true
