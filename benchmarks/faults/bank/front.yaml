name: Front
description: The front desk.
tools: [pay, notify, book]
collaborators: [teller]
