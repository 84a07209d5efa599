title: A table is booked, moved and cancelled, and no bedroom comes into it
now: 2030-05-15 15:00
turns:
  - user: Book a table
    expect: {consults: [restaurant], never_consults: [rooms], never_calls: [book_table]}
  - user: Tomorrow at 19:30 for 4 people
    expect:
      status: waiting
      asks_approval: {tool: book_table, with: {day: 2030-05-16, people: 4}}
  - decide: approve
    expect: {says: [TB-3001, "19:30"]}
  - user: Move our table to 21:00
    expect:
      status: waiting
      asks_approval: {tool: change_table, with: {reference: TB-3001}}
  - decide: approve
    expect:
      data: {tables: {TB-3001: {day: "2030-05-16", time: "21:00", people: 4}}}
  - user: Please cancel the table
    expect: {status: waiting, asks_approval: cancel_table}
  - decide: approve
    expect:
      data: {tables.TB-3001.state: cancelled, bookings: {}}
