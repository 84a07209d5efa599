title: Food, cleaning, supplies, faults and lost property each reach their own desk
turns:
  - user: Please send a club sandwich to room 204
    expect:
      status: waiting
      asks_approval: {tool: order_food, with: {dish: Club sandwich, room_number: 204}}
  - decide: approve
    expect: {says: [RS-6001, "14.00"]}
  - user: Could you clean room 204?
    expect:
      status: waiting
      asks_approval: {tool: request_cleaning, with: {room_number: 204}}
  - decide: approve
    expect:
      data: {requests.RQ-5001.kind: cleaning}
  - user: Send 2 towels to room 204
  - decide: approve
    expect: {says: [20 minutes, RQ-5002]}
  - user: Could we have extra pillows?
    expect: {consults: [housekeeping], never_consults: [rooms, billing], form: request_items}
  - user: The shower is leaking
    expect: {consults: [maintenance], form: report_fault, says: [call 112]}
  - user: |-
      Report a fault
      What is wrong: The shower is leaking
      Room number: 204
    expect: {status: waiting, asks_approval: report_fault}
  - decide: approve
    expect:
      says: [30 minutes, RQ-5003]
      data: {requests.RQ-5003: {kind: fault, problem: The shower is leaking, room_number: 204}}
  - user: Where is the lost and found?
    expect: {cites: [housekeeping.md], says: [90 days]}
