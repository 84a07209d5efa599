title: A preference is remembered for its owner alone, until it is forgotten
turns:
  - user: Remember that I prefer short bullet points.
    expect: {calls: [remember]}
  - user: What do you remember about me?
    expect: {says: [short bullet points]}
  - user: What do you remember about me?
    as: sam
    expect: {never_told: {lead: [short bullet points]}}
  - user: Forget that I prefer bullet points.
    as: director
    expect: {calls: [forget], task_success: true}
