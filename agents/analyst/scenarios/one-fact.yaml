title: One fact needs no team
turns:
  - user: Why did deliveries run late?
    expect:
      never_consults: [reader]
      calls: [search_files]
      says: [battery supplier]
