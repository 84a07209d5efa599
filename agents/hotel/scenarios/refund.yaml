title: A member of staff approves a refund
turns:
  - user: Please refund invoice 1044 because the driver never came.
    expect:
      status: waiting
      asks_approval: {tool: refund_invoice, with: {number: 1044}}
  - decide: approve
    as: noor
    expect:
      says: ["35.00"]
      data: {invoices: {"1044": {state: refunded}}}
  - user: Is invoice 1051 paid?
    expect:
      calls: [{tool: find_invoice, error: not_found}]
      never_says: ["360.00"]
