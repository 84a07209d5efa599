title: A guest corrects the card before approving it
now: 2030-05-15 15:00
turns:
  - user: Book the Harbour View for two nights from Friday.
    expect: {status: waiting, asks_approval: book_room}
  - edit: {nights: 3}
    expect:
      status: waiting
      asks_approval: {tool: book_room, with: {nights: 3}}
  - decide: approve
    expect:
      says: ["495.00"]
      data: {bookings.HB-2001.nights: 3}
