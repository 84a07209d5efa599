format: 1
entry: assistant        # the agent that people talk to
model: offline          # or a real one, such as anthropic:claude-haiku-4-5
starters:
  - Where is order 1001?
  - How many days do I have to return an item?
people:                 # who you can be in the chat
  guest: {name: Guest}
  builder: {name: Builder, role: builder}    # may open the Studio
# reviewer: builder     # lets that role read every conversation, to fix what went wrong
