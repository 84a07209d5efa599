name: Front
description: Greets customers.
collaborators:
  - {agent: till, continues: true, when: Orders and refunds.}
guardrails:
  - {kind: personal_data, at: input, action: mask, only: [card]}
hand_off: true
memory: true
files: write
