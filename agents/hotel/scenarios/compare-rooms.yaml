title: Two rooms are priced at once
turns:
  - user: Compare the Courtyard and the Harbour View for two nights from Friday.
    expect:
      in_parallel: [check_room, check_room]
      says: ["240.00", "330.00", "90.00"]
  - user: What kinds of room do you have?
    expect: {calls: [list_rooms], says: [Lighthouse Suite]}
