title: A tool from an MCP server converts a figure
turns:
  - user: Convert 48,000 euros to dollars.
    expect:
      calls: [{tool: convert_currency, with: {amount: 48000, source: euros, target: dollars}}]
      says: ["52,800.00"]
