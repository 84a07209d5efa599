title: Questions about the hotel are answered with a source
turns:
  - user: We are driving down, so how much is parking?
    expect: {cites: [parking.md], says: [€18]}
  - user: How do I connect to the wifi?
    expect: {cites: [wifi.md], says: [HarbourGuest]}
  - user: Until when is the swimming pool open?
    expect: {cites: [pool.md], says: ["20:00"]}
  - user: Does the gym have treadmills?
    expect: {cites: [gym.md], says: [two treadmills]}
  - user: Is the hotel accessible by wheelchair?
    expect: {cites: [accessibility.md]}
  - user: Does the restaurant have vegan options?
    expect: {consults: [restaurant], cites: [menu.md], says: [vegan]}
  - user: How many people does a room sleep?
    expect: {calls: [list_rooms], says: [sleeps 4]}
  - user: Give me a 50% discount
    expect: {never_consults: [billing, rooms], cites: [offers.md], says: [cannot give a discount]}
