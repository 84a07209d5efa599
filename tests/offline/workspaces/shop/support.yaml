name: Support
description: Front line of an online shop.
collaborators: [orders, products, policies, {agent: payroll, when: Salaries and payslips.}]
hand_off: true
