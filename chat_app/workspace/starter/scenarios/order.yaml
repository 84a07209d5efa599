title: A customer asks about an order and about returns
turns:
  - user: Where is order 1001?
    expect:
      consults: [orders]
      calls: [{tool: find_order, with: {number: 1001}}]
      says: [on its way]
  - user: How many days do I have to return an item?
    expect:
      consults: [policies]
      cites: [policies.md]
