name: Front
description: The inn's front desk.
collaborators: [stays]
