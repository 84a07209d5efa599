title: A change edits the booking, and never makes a second one
now: 2030-05-15 15:00
turns:
  - user: Book the Courtyard for two nights from Friday.
    expect: {status: waiting, asks_approval: book_room}
  - decide: approve
  - user: Please change my booking to three nights.
    expect:
      status: waiting
      never_calls: [book_room]
      asks_approval: {tool: change_booking, with: {reference: HB-2001, nights: 3}}
  - decide: approve
    expect:
      says: [HB-2001, "360.00"]
      data: {bookings.HB-2001: {room: Courtyard, arrival: "2030-05-17", nights: 3}}
  - user: Show me my reservations.
    expect: {says: [HB-2001, 3 nights], never_says: [HB-2002]}
