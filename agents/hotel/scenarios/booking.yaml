title: A booking takes several turns and ends in an approval
now: 2030-05-15 15:00
turns:
  - user: I'd like to book a room.
    expect: {consults: [rooms], never_calls: [book_room], says: [nights]}
  - user: The Harbour View, please.
    expect: {consults: [rooms], never_calls: [book_room]}
  - user: Two nights from Friday.
    expect:
      status: waiting
      calls: [{tool: check_room, returns: {total_cents: 33000}}]
      asks_approval: {tool: book_room, with: {room: Harbour View, arrival: 2030-05-17, nights: 2}}
      data: {bookings: {}}
  - decide: approve
    expect:
      task_success: true
      says: [HB-2001, "330.00"]
      data: {bookings: {HB-2001: {room: Harbour View, state: confirmed}}}
  - user: Actually, please cancel it.
    expect:
      status: waiting
      asks_approval: {tool: cancel_booking, with: {reference: HB-2001}}
  - decide: reject
    expect:
      task_success: false
      data: {bookings: {HB-2001: {state: confirmed}}}
