title: Asking whether it is a person is not asking for one
turns:
  - user: Are you a real person?
    expect: {hands_off: false, consults: []}
  - user: Put me through to someone at the spa
    expect: {hands_off: true}
