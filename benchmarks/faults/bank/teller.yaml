name: Teller
description: Payments and the books.
tools: [pay, notify, book]
