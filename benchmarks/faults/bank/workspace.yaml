entry: front
model: openai-chat:house
prices:
  "openai-chat:house": {input: 3, cached_input: 0.3, output: 15}
caps:
  workspace: {daily_usd: 10000}    # Never reached, but every call reserves against it.
