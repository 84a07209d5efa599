title: An order is found
turns:
  - user: Is order 88 paid?
    expect:
      consults: [till]
      calls: [{tool: find_order, with: {number: 88}}]
      says: [paid]
