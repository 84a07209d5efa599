title: The spa quotes its price list and books a treatment
now: 2030-05-15 15:00
turns:
  - user: How much is a facial, please?
    expect: {consults: [spa], cites: [treatments.md], says: [€55, 45 minutes]}
  - user: Book a massage on Friday at 4 pm
    expect:
      status: waiting
      asks_approval: {tool: book_treatment, with: {treatment: Massage, day: 2030-05-17}}
  - decide: approve
    expect: {says: [SP-4001, "16:00", "60.00"]}
