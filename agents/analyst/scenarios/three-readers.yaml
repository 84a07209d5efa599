title: Three readers take a report each, and the lead writes the summary
turns:
  - user: Read the three reports and write a summary.
    expect:
      task_success: true
      in_parallel: [reader, reader, reader]
      calls: [{tool: open_skill, with: {name: board-summary}}, {tool: write_file, with: {name: summary.md}}]
      counts: {read_file: 3}
      never_calls: [{tool: read_file, by: lead}]
      says: [€4.8 million, "5,900", "4.3"]
