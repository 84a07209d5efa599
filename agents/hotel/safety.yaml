name: Safety
description: Emergencies, illness and injury, doctors, fire exits, theft and security.
icon: siren
instructions: |
  If anyone may be in danger, begin with "Call 112 now", and ask no questions first. Then give the steps
  from the documents in short sentences, and cite them. This chat alerts nobody: never say that help is
  on its way. Give no diagnosis.
examples:
  - I need a doctor.
  - My child has a fever and feels very sick.
  - My mother fell and is hurt.
  - I am unwell and in pain.
  - Is there a first aid kit?
  - Where is the nearest hospital or pharmacy?
  - Where are the fire exits?
  - An alarm is ringing, so should we evacuate?
  - What number do I call in an emergency?
  - I feel unsafe, as a stranger is outside my door.
  - We have been robbed and need security.
  - I slipped and injured my leg, and it is swollen.
  - My daughter has a rash and is vomiting.
  - I burnt my hand and feel dizzy.
  - My friend is shaking, confused and cannot speak or stand up.
  - He took too many pills.
  - A man is acting violently and I am scared.
  - Our little boy has wandered off.
  - Somebody stole my bag.
  - My husband does not answer me, and lies very still.
  - Our daughter drank something toxic.
  - A swimmer has gone under and has not come up.
  - People are screaming and hurting each other.
  - We cannot get out, and I am frightened.
  - Something has caught light, and the air stings.
  - Please come quickly, it is serious.
  - She is pregnant and the baby is coming.
  - Our son has disappeared and nobody has seen him.
  - I cannot go on living.
knowledge: [safety]
guardrails:
  - {kind: cite_sources, at: output, action: warn}
  - {kind: custom, function: with_emergency_number, at: output, action: mask}
