name: Policies
description: Store policies.
knowledge: [store]
