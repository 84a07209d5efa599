# Fernhill Cycles is invented, and so are its reports and exchange rates.
format: 1
title: Fernhill Cycles analyst
description: A lead analyst gives three reports to readers at once, and writes the summary.
order: 5
entry: lead
language: en
timezone: Europe/London
brand:
  name: Fernhill Cycles
  colour: "#34539c"
  welcome: Ask about this quarter's reports, or attach your own. The company is invented.
starters:
  - Read the three reports and write a summary.
  - Why did deliveries run late?
  - Remember that I prefer short bullet points.
  - Convert 48,000 euros to dollars.
people:
  director: {name: Maya Okafor}
  sam: {name: Sam Whitlock, role: admin}
mcp:
  rates: {command: [python, rates_server.py]}
