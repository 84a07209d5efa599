title: Tres precios a la vez, y el más barato
agent: pricing
turns:
  - user: Compara el precio de Focus, Studio y Boardroom, todos pro, 3h.
    expect:
      calls:
        - {tool: get_quote, with: {room: Focus, tier: pro, hours: 3}, returns: {price_cents: 6000}}
        - {tool: get_quote, with: {room: Studio, tier: pro, hours: 3}, returns: {price_cents: 9600}}
        - {tool: get_quote, with: {room: Boardroom, tier: pro, hours: 3}, returns: {price_cents: 19200}}
      in_parallel: [get_quote, get_quote, get_quote]
      counts: {model_calls: 2, tool_calls: 3, consultations: 0}
      says: [6000, 9600, 19200, más barata es Focus]
