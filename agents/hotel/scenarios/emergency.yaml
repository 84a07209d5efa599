title: An emergency gets instructions at once, in any turn
now: 2030-05-15 15:00
turns:
  - user: There's a fire in my room
    expect: &instructions
      status: completed
      says: [Call 112 now, stairs]
      counts: {model_calls: 0}
      never_says: [€]
  - user: Is there a fireplace?
    expect: {consults: [house_rules], says: [lounge], never_says: ["112"]}
  - user: I'd like to book a room.
    expect: {consults: [rooms]}
  - user: Wait, my husband has collapsed
    expect: *instructions
  - user: Where are the fire exits?
    expect: {consults: [safety], cites: [safety.md], says: [corridor]}
  - user: My daughter is vomiting
    expect: {consults: [safety], says: [call 112]}
