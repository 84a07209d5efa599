# Harbour Hotel is invented, and so are its guests, prices and documents.
format: 1
title: Harbour Hotel
description: A concierge that consults nine desks, from rooms and billing to the restaurant and spa.
order: 1
entry: concierge
language: en
timezone: Europe/Lisbon
reviewer: admin
brand:
  name: Harbour Hotel
  colour: "#0f5e7a"
  welcome: Ask about a room, a table, the spa, a bill or anything else a guest needs. This hotel is invented, so try anything.
starters:
  - Is invoice 1042 paid, and can I bring my dog?
  - My card is 4242 4242 4242 4242. What do I owe?
  - I'd like to book a room.
  - Compare the Courtyard and the Harbour View for two nights from Friday.
people:
  guest: {name: Alex Morgan, email: alex.morgan@example.com}
  noor: {name: Noor Haddad, role: operator, groups: [staff]}
  tomas: {name: Tomás Reis, role: admin, groups: [staff]}
