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
      - Can I charge an electric car?
    times: 42
    up: 20
  - opens:
      - What is the wifi password?
      - How fast is the wifi?
    times: 25
    up: 8

  # Answered from documents and tools.
  - opens:
      - What time is check-in?
      - Can you store our luggage?
    then: [Thank you]
    times: 20
    up: 8
  - opens: ["Is a late check-out possible?"]
    times: 10
    up: 2
    down: [Thirty euros for three more hours is steep.]
  - opens:
      - When is breakfast served?
      - Does the restaurant have vegan options?
      - When does the restaurant open?
    times: 25
    up: 7
  - opens: ["Can I bring my dog?"]
    times: 8
    up: 3
    down: [Our labrador weighs 28 kg. It never said what we could do instead.]
  - opens: ["Is invoice 1042 paid, and can I bring my cat?"]
    times: 6
    up: 2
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
      - Is there somewhere to rent a kayak?
      - Can we rent kayaks nearby?
      - What does it cost to rent a kayak per day?
    times: 12
    down:
      - There are kayaks on your quay, so somebody must know.
      - No answer at all. We asked at reception instead.
  - opens: ["Can I rent a kayak nearby?"]
    then:
      - I'd like to speak to a person.
      - operator: Reception rents kayaks from 09:00 to 18:00, for €14 an hour with a paddle and a life jacket.
    times: 3
  - opens:
      - Do you sell gift cards?
      - Where can I buy gift cards?
    times: 5
    down: [I wanted a present for my parents.]
  - opens: ["Do you sell gift cards at the hotel?"]
    then:
      - Can I talk to someone?
      - operator: We sell gift cards at reception, from €50. They are valid for a year, in the restaurant and spa too.
    times: 2
  - opens:
      - Is there a fee for mooring a yacht?
    times: 4

  # A failure, and work for staff.
  - opens: ["Is invoice 1043 paid?"]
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
