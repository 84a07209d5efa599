name: Cabins
description: Book a cabin. Reservar una cabaña. 预订木屋。
tools: [book_cabin]
