title: La tarifa pro frente a la basic
agent: pricing
turns:
  - user: Compara Focus pro 3h contra Focus basic 3h.
    expect:
      calls:
        - {tool: get_quote, with: {tier: pro}, returns: {price_cents: 6000}}
        - {tool: get_quote, with: {tier: basic}, returns: {price_cents: 7500}}
      counts: {tool_calls: 2}
      says: [6000, 7500, 1500]
