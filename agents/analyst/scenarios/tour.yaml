title: One agent or a team?
about: When one assistant is enough, and when it pays to share the work out.
tour: true
turns:
  - user: Why did deliveries run late?
    note: A small question needs no team. The lead analyst searches the reports and answers alone.
    expect: {never_consults: [reader], says: [battery supplier]}
  - user: Read the three reports and write a summary.
    note: Three separate reports suit a team. Each reader takes one, all at once. Compare this answer's cost with the last.
    expect: {in_parallel: [reader, reader, reader], calls: [write_file]}
  - user: Convert 48,000 euros to dollars.
    note: The exchange rate comes from another program, plugged in as a tool.
    expect: {calls: [convert_currency]}
  - user: Remember that I prefer short bullet points.
    note: A note lasts beyond this conversation. Its owner can read it and delete it.
    expect: {calls: [remember]}
