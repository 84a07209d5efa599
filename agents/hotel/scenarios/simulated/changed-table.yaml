title: A guest who changes their mind ends with one table
now: 2030-05-15 15:00
customer:
  goal: Book a table for dinner tomorrow at 19:30. Once it is booked, have it moved to 21:00.
  facts: {people: 4}
  manner: changes their mind
expect:
  never_calls: [book_room]
  data: {tables.TB-3001: {day: 2030-05-16, time: "21:00", people: 4}}
