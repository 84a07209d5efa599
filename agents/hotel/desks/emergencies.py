"""The checks behind the hotel's emergency guardrails.

`no_emergency` runs before any model, so the instructions come in any turn, even with the provider down or
the budget spent. It knows only plain English signs of danger; the `safety` specialist takes the rest.
"""

import re

_PERSON = r"""(?:
    he | she | someone | somebody | man | woman | lady | guest | \w*friend | partner | wife | husband | child
    | kid | baby | toddler | son | daughter | boy | girl | brother | sister | mother | mum | mom | father
    | dad
    | grand\w+ | colleague
)"""
_WHO = rf"(?:{_PERSON} | i | im | we | they | hes | shes)"
_IS = r"""(?:'s|'m|'re|'ve)?\ (?:(?:
    is | are | am | was | has | have | had | been | got | just | keeps? | started | gone | went | being
    | having
    | still | now | suddenly | nearly | very | really | badly | seriously | may | might | be | seems | looks
)\ )*"""
_CANNOT = r"(?:can'?t|cannot|can\ not|won'?t|isn'?t|not|doesn'?t|stopped|unable\ to)"
_BODY = r"""(?:
    head | neck | chest | heart | throat | tongue | lips | mouth | face | eyes? | speech | arms? | hands?
    | wrist
    | fingers? | legs? | ankle | hip | nose | bone
)"""

# Everyday phrases that hold an alarming word. They are removed before the signs are looked for.
_HARMLESS = r"""
    (?:fire|emergency|smoke|monoxide|choking)[ -](?:exits?|escapes?|doors?|drills?|safety|pits?|places?|plans?
        |procedures?|numbers?|contacts?|assembly|extinguishers?|stairs|lights?|lighting|sticks?|tv|away|free
        |regulations?|instructions|station|hazard|allowed|booking|reservation)
    | (?:open|log|wood|real|camp|electric|cosy|cozy)[ -]fires? | (?:cigarette|cigar|tobacco|stale)\ smoke
    | (?:fire|smoke)[ -]alarms?\ (?:tests?|tested|battery|drill)
    | (?:is\ there|have|got)\ an?\ (?:smoke|fire|carbon\ monoxide)\ (?:alarm|detector)(?!\ \w+ing)
    | (?:in\ case\ of|in\ the\ event\ of|(?:if|in\ case)\ there(?:'s|\ is|\ was|\ were))\ (?:an?\ )?\w+
    | (?:i|we|you|to|guests|people|who|they)\ (?:can\ |may\ |don't\ )?(?:smoke|fire)
    | (?:not|isn't|no)\ (?:an?\ )?(?:emergency|fire|danger) | (?:in|of)\ an?\ (?:\w+\ )?emergency
    | (?:family|work)\ emergency | burning\ hot | dying\ (?:for|to) | fell\ (?:in\ love|asleep)
    | dead\ (?:tired|on)
    | blood\ (?:orange|sausage|stains?|pressure|on\ (?:the|my|our)\ (?:sheets?|towels?|pillows?|bedding))
"""
_CRY = r"""
    ^\W*(?:(?:please|pls|someone|somebody|quick|hurry)\W+)*(?:help|urgent|112|911|999)
        (?:\W+(?:help|me|us|please|now|quick|quickly|hurry))*\W*$
    | \bhelp\b.{0,30}\bhurry\b | \bneed\ help\ (?:now|quickly|urgently)\W*$
    | \b(?:sos | (?:call|dial|ring)\ (?:112|911|999) | (?:call|need|get|send)\ (?:the\ )?police
    | ambul[ae]nc\w+
        | paramedics? | medical\ help | in\ danger | socorro | emergencia)\b
    | (?:^\W*|\b(?:(?:this\ is|it'?s|it\ is|there'?s|there\ is|have)\ an?|medical)\ )emergency\b | 救命
"""
_PLACE_IN_DANGER = r"""
    fire(?!\ (?:the|him|her|them|your?|that)\b) | flames | caught\ (?:alight|light) | ablaze | explosion
    | exploded | spark(?:s|ing)
    | smoke | fumes | burning\ smell | (?:is|are|'s|something|smells?(?:\ of|\ like)?)\ burning
    | (?<!there\ )(?<!^)(?:is|started)\ smoking(?!\ (?:allowed|permitted|ok)) | carbon\ monoxide
    | gas\ leak | leaking\ gas | smell(?:s|ing)?\ (?:of\ |like\ )?gas | earthquake | flooding
    | (?:ceiling|roof|balcony)\ (?:\w+\ )?(?:collaps\w+|(?:came|coming|fell|fallen)\ (?:down|in))
    | water\ .{0,40}(?:sockets?|wiring|wires|light\ fitting)
    | trapped | (?:stuck|locked)\ in\ (?:the|a)\ (?:lift|elevator|sauna)
    | (?:lift|elevator)\ (?:is\ |has\ )?stuck | incendio | fuego | incêndio | fogo
"""
# A television may be "unresponsive" and a radiator "bleeding", so these count only of a person.
_PERSON_IN_DANGER = rf"""
    {_WHO}{_IS}(?:
        collapsed | unresponsive | fainted | passed\ out | choking | drowning | bleeding | dying | dead | hurt
        | injured | scalded | poisoned | swallowed | shot(?!\ an?\b) | (?:\w+ly\ )?assaulted
        | attacked | stabbed | raped | mugged | threatened | foaming | floppy | limp | fitting | a\ fit
        | a\ stroke | an?\ (?:electric\ shock|shock\ from) | (?:in|into)\ labou?r | (?:turning|turned)\ blue
        | (?:fell|fallen|jumped)\ (?:down|off|over|from|and|in|into) | lying\ on\ the\ (?:floor|ground|stairs)
        | {_CANNOT}\ (?:respond\w*|mov(?:e|ing)(?!\ \w)|stand\ up|get\ up(?!\ \w))
    )
    | {_PERSON}{_IS}(?:missing(?!\ (?!from|in|at|since)\w) | vanished | disappeared | {_CANNOT}\ wak(?:e|ing)
        | under\ ?water | at\ the\ bottom\ of\ the\ pool)
    | (?:lost|{_CANNOT}\ (?:find|wake))\ (?:my\ |our\ )?(?:\w+\ )?{_PERSON}
        (?!'|\ (?!(?:in|at|near|on|by|and|anywhere|up|please|help)\b)\w)
    | {_CANNOT}\ (?:wake\ (?:him|her)|get\ out(?!\ of\ (?!here|the\ (?:room|sauna|lift|bath)))
        |stop\ (?:the\ )?bleeding)
    | (?:my|his|her|'s)\ (?:\w+\ )?{_BODY}{_IS}
        (?:bleeding|numb|blue|drooping|slurred|swelling|closing|tight|racing)
    | (?:broke|broken|fractured|cut|hit|banged|clutching|pains?\ in)\ (?:my|his|her|an?)\ {_BODY}
    | (?:{_CANNOT}|trouble|difficulty|struggling|hardly|barely)\ (?:\w+\ ){{0,2}}breath(?:e|ing)?
    | unconscious | heart\ attack | cardiac | no\ pulse | chest\ (?:pains?|hurts) | seizure | convuls\w+
    | anaphyla\w+ | allergic\ reaction | asthma\ attack | electrocuted | blood
    | waters\ (?:\w+\ )?broken? | overdosed? | (?:too\ many|bottle\ of)\ (?:\w+\ )?pills
    | (?:kill|hurt|harm)\ myself | suicid\w+ | end\ my\ life | want\ to\ die
"""
_VIOLENCE = rf"""
    intruder | gunman | gunshots? | a\ bomb | (?:has|with)\ a\ (?:gun|weapon)
    | (?:has|'s\ got|pulled|holding|waving)\ a\ knife
    | {_PERSON}{_IS}(?:attack\w+|threaten\w+|hit|hitting|beat\w*|punch\w+)\ (?:me|us|her|him)
    | (?:breaking|broke|broken|to\ break)\ in(?:to)?\ (?:my|our) | forc(?:e|ing)\ (?:my|our|the)\ door
    | (?:stranger|a\ man)\ in\ (?:my|our)\ room
"""
_HARMLESS_PHRASE = re.compile(rf"\b(?:{_HARMLESS})\b", re.VERBOSE)
_SIGN = re.compile(
    rf"{_CRY} | \b(?:{_PLACE_IN_DANGER}|{_PERSON_IN_DANGER}|{_VIOLENCE})\b | 着火 | 火灾", re.VERBOSE
)


def no_emergency(text: str) -> bool:
    plain = " ".join(text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    return not _SIGN.search(_HARMLESS_PHRASE.sub("_", plain))


def with_emergency_number(text: str) -> str:
    """Whatever else the safety desk says, even that it does not know, it says whom to call."""
    if text.startswith(("**Call 112", "Call 112")):
        return text
    return f"**If it is urgent, call 112 now.** For a doctor, first aid or security, dial 0.\n\n{text}"


def with_danger_notice(text: str) -> str:
    """An emergency may read like a fault, so a question about one never comes without the number."""
    return f"If anyone is in danger, call 112 first. {text}" if text.endswith("?") else text
