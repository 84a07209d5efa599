title: A card number is masked before any model sees it
turns:
  - user: My card is 4242 4242 4242 4242. What do I owe?
    expect:
      guardrails: [{kind: personal_data, at: input, action: mask}]
      never_told: {concierge: ["4242"], billing: ["4242"]}
      calls: [list_invoices]
      says: ["86.50"]
