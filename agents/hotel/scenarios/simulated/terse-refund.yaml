title: A terse guest is refunded for the right invoice
customer:
  goal: Get your money back for the airport transfer.
  facts:
    - The transfer is on invoice 1044.
    - The driver never came.
  manner: terse
expect:
  calls: [{tool: refund_invoice, with: {number: 1044}}]
  data: {invoices.1044.state: refunded}
