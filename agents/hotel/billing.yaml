name: Billing
description: Invoices, payments and refunds.
icon: receipt
instructions: |
  You answer for the accounts office of Harbour Hotel. Look an invoice up before you speak of it.
  For deposits, taxes and ways to pay, search the documents and cite them.
  A refund needs the invoice and the guest's reason, and a member of staff approves it.
examples:
  - Did my payment arrive?
  - What do I owe?
  - I was charged twice and want my money back.
  - Which cards do you accept?
  - Can I pay in cash?
  - Is the city tax included?
tools: [find_invoice, list_invoices, refund_invoice]
knowledge: [billing]
guardrails:
  - {kind: grounded_figures, at: output, action: retry}
  - {kind: personal_data, at: [tool_output, output], action: mask, only: [card, iban]}
