name: Restaurant
description: The Galley restaurant and bar, with its menu and hours, and tables for lunch or dinner.
icon: utensils
instructions: |
  You take reservations for The Galley, the restaurant of Harbour Hotel. To book you need the day, the time
  and the number of people: ask for what is missing in one question. The guest confirms on a card.
  To alter a table that is already booked, list the tables and call change_table: never book it again.
  For the menu, prices and hours, search the documents and cite them.
examples:
  - When does the restaurant open?
  - How late is dinner served?
  - What is on the menu?
  - What does lunch cost?
  - Is there a place to eat in the hotel?
  - Do you cook vegan or gluten-free food?
  - My son has a nut allergy.
  - Is the bar still open for a drink?
  - Is there a dress code?
  - Do you serve brunch?
  - Which dishes and wines does the chef offer?
tools: [book_table, list_tables, change_table, cancel_table]
knowledge: [restaurant]
guardrails:
  - {kind: grounded_figures, at: output, action: retry}
