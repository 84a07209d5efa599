"""The checks behind the hotel's two emergency guardrails.

`no_emergency` runs before any model, so the instructions come in any turn, even with the provider down or
the budget spent. It knows only plain English signs of danger; the `safety` specialist takes the rest.
"""

import re

# Everyday phrases that hold an alarming word. They are removed before the signs are looked for.
_HARMLESS = r"""
    (?:fire|emergency)[ -](?:exits?|escapes?|doors?|drills?|safety|pits?|places?|plans?|procedures?|numbers?
        |contacts?|assembly|extinguishers?|stairs|lights?|lighting|sticks?|tv|away|regulations?|instructions
   )
    | (?:open|log|wood|real|camp|electric|cosy|cozy)[ -]fires?
    | (?:fire|smoke)[ -]alarms?\ (?:tests?|tested|battery)
    | (?:in\ case\ of|in\ the\ event\ of|(?:if|in\ case)\ there(?:'s|\ is|\ was|\ were))\ (?:an?\ )?\w+
    | in\ an\ emergency | (?:not|isn't|no)\ (?:an?\ )?(?:emergency|fire|danger) | (?:family|work)\ emergency
    | emergency\ (?:booking|reservation) | (?:bed|shelf|chair|cot)\ collapsed
    | (?:cigarette|cigar|tobacco|stale)\ smoke | smoke[ -]free | stroke\ of
    | (?:i|we|you|to|guests|people|who|they)\ (?:can\ |may\ |don't\ )?(?:smoke|fire)
"""
_SOMEONE = r"""(?:
    he | she | someone | somebody | man | woman | guest | friend | partner | wife | husband | child | kid
    | baby | toddler | son | daughter | boy | girl | mother | mum | mom | father | dad | grand\w+
)"""
_FIRE = r"""
    fire(?!\ (?:the|him|her|them|your?|that)\b) | flames | ablaze | explosion | exploded | sparks | sparking
    | (?:is|are|'s|something|smells?(?:\ of|\ like)?)\ burning
    | (?:is|'s|s|see|smells?|smelling|of|with|like|thick|black)\ smoke
    | smoke\ (?:is|coming|pouring|everywhere|alarm)
    | ^smoke\ in | gas\ leak | leaking\ gas | smell(?:s|ing)?\ (?:of\ |like\ )?gas | carbon\ monoxide
    | (?:socket|plug|toaster|kettle|heater|tv|lamp|dryer|something)\ (?:is|started)\ smoking
    | incendio | fuego | incêndio | fogo
"""
_MEDICAL = rf"""
    ambulance | paramedics? | heart\ attack | cardiac | a\ stroke | having\ a\ fit | seizure | overdosed?
    | unconscious | unresponsive | collapsed
    | fainted | passed\ out
    | chest\ (?:pains?|hurts) | pains?\ in\ (?:my|his|her)\ chest | choking | drowning | bleeding
    | electrocuted
    | (?:can't|cant|cannot|not|isn't|stopped|trouble|difficulty|struggling\ to|hardly)\ breath(?:e|ing)?
    | anaphyla\w+ | (?:allergic\ reaction|asthma\ attack)
    | (?:won't|can't|not)\ (?:wake|waking)\ (?:him\ |her\ )?up
    | (?:badly|seriously)\ (?:hurt|injured|ill|burn(?:ed|t)) | (?:hit|banged)\ (?:my|his|her)\ head
    | (?:kill|hurt|harm)\ myself | suicid\w+
    | blood(?!\ (?:orange|sausage|stain|pressure)) | poisoned | swallowed | in(?:to)?\ labou?r | convuls\w+
    | (?:lips|face|turning|turned)\ (?:are\ |is\ )?(?:blue|drooping) | no\ pulse | electric\ shock
    | (?:broke|broken|fractured)\ (?:my|his|her|an?)\ (?:arm|leg|ankle|wrist|hip|neck|back|nose|bone)
    | {_SOMEONE}\ (?:has\ |just\ )?(?:fell|fallen)\ (?:down|off|over|from|and|in(?!\ love))
    | {_SOMEONE}(?:\ is|'s)\ (?:dying|dead(?!\ tired)|hurt|injured|having\ a\ baby)
    | {_SOMEONE}\ (?:isn't|is\ not)\ (?:responding|moving) | ambulancia
"""
_DANGER = rf"""
    emergency | sos | in\ danger | intruder | gunman | gunshots? | (?:has|with)\ a\ (?:gun|weapon) | a\ bomb
    | (?:being|been|was|got)\ (?:attacked|assaulted|stabbed|raped|mugged|threatened)
    | (?:attacking|threatening|hitting|following)\ (?:me|us)
    | (?:breaking|broke|broken|to\ break)\ in(?:to)?\ (?:my|our)
    | (?:call|need|get)\ (?:the\ )?police | (?:trapped|stuck)\ in\ (?:the|a)\ (?:lift|elevator) | earthquake
    | (?:has|pulled|holding|waving)\ a\ knife | (?:call|dial|ring)\ (?:112|911|999) | emergencia | socorro
    | (?:can't\ find|cannot\ find|lost)\ (?:my|our)\ {_SOMEONE}(?!')
    | {_SOMEONE}\ (?:is|has\ gone)\ missing(?!\ \w)
    | water\ .{{0,40}}(?:sockets?|wiring|wires)
"""
_HARMLESS_PHRASE = re.compile(rf"\b(?:{_HARMLESS})\b", re.VERBOSE)
_SIGN = re.compile(rf"\b(?:{_FIRE}|{_MEDICAL}|{_DANGER})\b|着火|火灾|救命", re.VERBOSE)


def no_emergency(text: str) -> bool:
    plain = " ".join(text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    return not _SIGN.search(_HARMLESS_PHRASE.sub("_", plain))


def with_emergency_number(text: str) -> str:
    """Whatever else the safety desk says, even that it does not know, it says whom to call."""
    if "112" in text:
        return text
    return f"**If it is urgent, call 112 now.** For a doctor, first aid or security, dial 0.\n\n{text}"
