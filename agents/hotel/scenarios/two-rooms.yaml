title: Two rooms are one booking, and a month is kept until its day is given
now: 2030-01-05 15:00
turns:
  - user: Book 2 Courtyard rooms for 3 nights in March
    expect: {form: book_room, never_calls: [book_room]}
  - user: the 12th
    expect:
      status: waiting
      asks_approval: {tool: book_room, with: {room: Courtyard, rooms: 2, nights: 3, arrival: 2030-03-12}}
      counts: {book_room: 1}
  - decide: approve
    expect: {says: ["720.00"]}
