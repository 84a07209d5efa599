title: One message goes to two specialists at once
turns:
  - user: Is invoice 1042 paid, and can I bring my dog?
    expect:
      task_success: true
      in_parallel: [billing, house_rules]
      never_consults: [rooms]
      calls: [{tool: find_invoice, with: {number: 1042}, returns: {state: paid}}]
      says: [paid, €15]
      cites: [house-rules.md]
