name: Teller
description: Payments and the books.
tools: [pay, notify, book, shop.track, shop.order, shop.cancel, shop.refund]
collaborators: [broker, courier]
