format: 1
title: Corner Shop
entry: front
timezone: Europe/Lisbon
model: openai-chat:house
prices:
  "openai-chat:house": {input: 3, cached_input: 0.3, output: 15}
approval_hours: 1000000
people:
  ada: {name: Ada}
  olga: {name: Olga, role: operator, groups: [staff]}
