name: Stays
description: Book a cabin. Reservar una cabaña. 预订木屋。
collaborators: [cabins]
