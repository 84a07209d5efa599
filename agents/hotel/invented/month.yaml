# An invented month for the overview, the review queue and the search: frontdesk invent hotel
# Every guest, message, rating and comment here is model-written.
format: 1
operator: Noor Haddad
customers: [Maya Lind, Jonas Weber, Inês Carvalho, Oliver Grant, Hana Sato, Luca Ferri, Amara Okafor, Sofie Holm,
  Daniel Novak, Clara Dubois, Ravi Menon, Elena Petrova, Tom Becker, Lucía Ortega, Yusuf Demir, Freya Walsh,
  Mateo Silva, Wen Zhao, Nadia Karim, Peter Janssen, Grace Mwangi, Emil Strand, Rosa Bianchi, Sam Whitaker]
published:
  - {week: 3, document: house_rules/parking.md}
  - {week: 4, document: house_rules/wifi.md}
conversations:
  # Unanswered until their documents are published.
  - opens:
      - How much is parking at the hotel?
      - What does parking cost overnight?
      - Is parking free for guests?
    times: 40
    up: 18
  - opens:
      - What is the wifi password?
      - Where do I find the wifi password?
    times: 25
    up: 8

  # Answered from documents and tools.
  - opens:
      - What time is check-out?
      - Is a late check-out possible?
      - Can you store our luggage after check-out?
    then: [Thank you]
    times: 30
    up: 10
    down: [Thirty euros for three more hours is steep.]
  - opens:
      - When is breakfast served?
      - Does the restaurant have vegan options?
      - When does the restaurant open?
    times: 25
    up: 7
  - opens:
      - Can I bring my dog?
      - Is invoice 1042 paid, and can I bring my cat?
    times: 14
    up: 5
    down: [Our labrador weighs 28 kg. It never said what we could do instead.]
  - opens:
      - Until when is the swimming pool open?
      - Does the gym have treadmills?
      - What does the airport shuttle cost?
    times: 21
    up: 5
  - opens:
      - How much is a facial?
      - Have you got a sauna?
    times: 12
    up: 3
  - opens:
      - What do I owe?
      - How much is the city tax?
    times: 14
    up: 2
    down: [I wanted the bill item by item.]

  # Something gets done.
  - opens: ["Book the Harbour View for two nights from {next_week}"]
    then: [decide: approve]
    times: 16
    up: 6
  - opens: ["Book a table for 4 people on {next_week} at 19:30"]
    then: [decide: approve]
    times: 15
    up: 5
  - opens: ["Book a massage on {next_week} at 16:00"]
    then: [decide: approve]
    times: 9
    up: 3
  - opens:
      - Send 2 towels to room 204
      - Please send a club sandwich to room 112
    then: [decide: approve]
    times: 20
    up: 6

  # The guest leaves.
  - opens: [Hello, Good evening]
    times: 9
  - opens:
      - I'd like to book a room.
      - The shower is leaking
    times: 10
  - opens: ["Book the Courtyard for three nights from {next_week}"]
    times: 5

  # Still unanswered: try fixing these from the queue.
  - opens:
      - Can we rent bicycles from the hotel?
      - Do you rent out bicycles?
      - Where can I rent bicycles?
    times: 12
    down:
      - It is a simple question, and I saw bicycles in your lobby.
      - No answer at all.
  - opens:
      - Can I rent a bicycle here?
      - Do you have bicycles to rent?
    then:
      - I'd like to speak to a person.
      - operator: We rent bicycles at reception from 08:00 to 20:00, for €12 a day with a helmet and a lock.
    times: 4
  - opens:
      - Do you offer babysitting?
      - Is babysitting available?
    times: 6
    down: [We had to phone reception instead.]
  - opens: [Can you arrange babysitting?]
    then:
      - Can I talk to someone?
      - operator: Reception arranges babysitting with a day's notice, for €15 an hour.
    times: 2
  - opens:
      - Do you sell gift certificates?
      - Can I buy a gift certificate?
    times: 4

  # A failure, and work for staff.
  - opens: [Is invoice 1043 paid?]
    broken: [find_invoice]
    times: 3
    down: [It could not open my invoice.]
  - opens: [Please refund invoice 1044 because the driver never came.]
    then: [decide: approve]
    times: 5
    up: 2
  - opens: [I want to make a complaint about the building work.]
    then:
      - operator: I am sorry about the noise. The work ends on Friday, and I can move you to the courtyard side today.
    times: 4
