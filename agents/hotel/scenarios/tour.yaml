title: A guest's questions, from a bill to a booking
about: See who does the work, what is checked, and what it costs.
tour: true
turns:
  - user: Is invoice 1042 paid, and can I bring my dog?
    note: Two questions in one. The AI concierge asks two specialists at once, Billing and House rules. Click either to see what it did.
    expect: {in_parallel: [billing, house_rules], cites: [house-rules.md]}
  - user: My card is 4242 4242 4242 4242. What do I owe?
    note: The guest types a card number. It is hidden before any assistant reads it, and it is never stored.
    expect: {guardrails: [personal_data], says: ["86.50"]}
  - user: I'd like to book the Harbour View.
    note: The Rooms specialist does not guess. It asks for what it needs.
    expect: {consults: [rooms], never_calls: [book_room]}
  - user: Two nights from Friday.
    note: The price comes from the hotel's own system. Nothing is booked until the guest agrees.
    expect: {status: waiting, asks_approval: book_room}
  - decide: approve
    note: The guest approves, and exactly that booking is made. “Cost” is what the hotel would pay for the AI's work on each answer.
    expect: {task_success: true, says: [HB-2001]}
