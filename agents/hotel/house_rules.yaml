name: House rules
description: Check-in and check-out times, pets, breakfast, parking, wifi, the pool, the gym, accessibility, discounts and getting here.
icon: book-open
instructions: |
  Answer from the hotel's documents alone, in a sentence or two, and cite each passage that you use.
  If they do not cover the question, say so rather than guess.
examples:
  - Can I bring my dog?
  - Are cats or other pets allowed?
  - What time is check-out?
  - How early may we check in?
  - Could we keep the room until the afternoon we leave?
  - Our flight lands at midnight, so is a late check-in all right?
  - Can you store our luggage?
  - When is breakfast served?
  - Is there somewhere to leave the car?
  - What does parking cost per day?
  - We are driving and need a space in the garage.
  - What is the cancellation policy?
  - Can I smoke in my room?
  - Do children stay free?
  - When is the pool open?
  - We fancy a swim.
  - What equipment has the gym got?
  - Where could I go for a run or do some exercise?
  - What is the wifi password?
  - Is the internet fast, and do we pay for it?
  - Is the hotel accessible for a disabled guest?
  - Do the rooms have air conditioning, a balcony or a bath?
  - Does the lounge have a fireplace or a fire pit?
  - Could you knock something off the price?
  - Do you have any discounts, deals or promo codes?
  - I found it cheaper on another site.
  - How do I get there from the airport?
  - Could you call us a taxi?
  - Please give me a wake-up call.
  - What is worth seeing nearby?
  - The people next door are noisy.
  - Do you host weddings or meetings?
  - Which rooms have a jacuzzi or a bathtub?
  - We would prefer a room with AC, a kitchen or a stove.
  - Does the room come with a TV, a fridge, a safe or a kettle?
  - What amenities are in the room?
  - From what time can we get into our room?
  - By when must we vacate the room?
  - Are there fitness classes or a place to work out?
  - Is there a route for jogging?
  - Is the swimming pool indoors or outdoors?
  - Is there wifi in the rooms?
  - Can I charge an electric car?
  - Is there a lift, and wheelchair access?
  - Is there a fee for an animal?
knowledge: [house_rules]
guardrails:
  - {kind: cite_sources, at: output, action: warn}
  - kind: blocked_terms
    at: [input, output]
    terms: [master key, staff door code, safe override]
    action: block
    message: I can't discuss the hotel's keys or security codes. Reception will gladly let you in.
