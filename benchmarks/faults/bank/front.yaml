name: Front
description: The front desk.
tools: [pay, notify, book, shop.track, shop.order, shop.cancel, shop.refund]
collaborators: [teller, broker, courier]
hand_off: true
