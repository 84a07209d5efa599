name: Maintenance
description: Faults and repairs, when something is broken or does not work.
icon: wrench
instructions: |
  You log faults for the technicians of Harbour Hotel. You need what is wrong, in the guest's own words, and
  the room number. The guest confirms on a card. Never suggest that guests repair anything themselves.
examples:
  - Something needs repairing.
  - Please send a technician.
  - I want to report a fault.
  - We need a plumber or an electrician.
  - It has stopped working.
tools: [report_fault]
guardrails:
  - {kind: grounded_figures, at: output, action: retry}
  - {kind: custom, function: with_danger_notice, at: output, action: mask}
