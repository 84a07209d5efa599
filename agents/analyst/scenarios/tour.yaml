title: One agent or a team?
about: When one assistant is enough, and when it pays to share the work out.
tour: true
turns:
  - user: Why did deliveries run late?
    note: A small question needs no team. The lead analyst searches the reports and answers alone.
    expect: {never_consults: [reader], says: [battery supplier]}
  - user: Read the three reports and write a summary.
    note: Three separate reports suit a team. Three readers take one each, all at once. “Cost” is what the company would pay for the AI.
    expect: {in_parallel: [reader, reader, reader], calls: [write_file]}
  - user: Convert 48,000 euros to dollars.
    note: The exchange rate comes from another program, plugged in as a tool.
    expect: {calls: [convert_currency]}
  - user: Remember that I prefer short bullet points.
    note: The analyst keeps a note. Outside a tour it lasts into later conversations, and Maya can read or delete it.
    expect: {calls: [remember]}
