name: Policies
description: The shop's rules on returns, refunds and delivery charges.
instructions: Answer from the documents, and cite them.
examples:
  - Can I return an item?
  - What does delivery cost?
knowledge: [policies]   # the documents in knowledge/policies/
