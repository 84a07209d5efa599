title: A correction replaces the card, and a change of mind drops it
now: 2030-05-15 15:00
turns:
  - user: Book the Lighthouse Suite for two nights from Friday.
    expect: {status: waiting, asks_approval: book_room}
  - user: Saturday, not Friday
    expect:
      status: waiting
      asks_approval: {tool: book_room, with: {room: Lighthouse Suite, arrival: 2030-05-18, nights: 2}}
      counts: {book_room: 1}
  - user: not the suite, the courtyard
    expect:
      status: waiting
      asks_approval: {tool: book_room, with: {room: Courtyard, arrival: 2030-05-18, nights: 2}}
      counts: {book_room: 1}
  - user: I changed my mind, don't book it
    expect: {status: completed, never_calls: [book_room], data: {bookings: {}}}
