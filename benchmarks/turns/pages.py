"""A generated help centre of 10,000 pages in English, each of three passages, and questions that it covers.

No two pages are alike, but each passage is on several, so that embedding them takes a minute rather than ten.
A search does as much work either way.
"""

import random
from itertools import combinations, islice, product

PAGES = 10_000
_ACTIONS = ("Paying", "Disputing", "Splitting", "Refunding", "Changing", "Copying", "Cancelling", "Checking")
_ACTIONS += ("Delaying", "Approving")
_THINGS = ("an invoice", "a deposit", "a voucher", "a card payment", "a bank transfer", "a city tax")
_THINGS += ("a minibar charge", "a group booking", "a late fee", "a parking permit")
_PLACES = ("at the front desk", "in the app", "by telephone", "on the website", "through an agency")
_PEOPLE = ("a guest", "a company", "a tour leader", "the night manager", "a member of the club")
_TIMES = ("before arrival", "during the stay", "after checking out", "at the weekend", "on a public holiday")
_NEEDS = ("the booking number", "a signed form", "the original receipt", "a passport", "the same card")
_SUBJECTS = [f"{action} {thing}" for action, thing in product(_ACTIONS, _THINGS)]
_SECTIONS = 30


def _paragraph(chance, subject):
    place, person, time, need = map(chance.choice, (_PLACES, _PEOPLE, _TIMES, _NEEDS))
    return (
        f"## {place.capitalize()}, {time}\n\n{subject} is possible {place} when {person} asks for it {time}. "
        f"You will need {need}, and it takes up to {chance.randint(2, 30)} working days. "
        f"If that is too long, you can ask {chance.choice(_PEOPLE)} to do it {chance.choice(_PLACES)}."
    )


def write_pages(folder):
    chance = random.Random(1)
    for subject in _SUBJECTS:
        (own := folder / subject.lower().replace(" ", "-")).mkdir(parents=True, exist_ok=True)
        lead = f"# {subject}\n\n" + " ".join(_paragraph(chance, subject).split("\n")[-1] for _ in range(2))
        pairs = list(combinations([_paragraph(chance, subject) for _ in range(_SECTIONS)], 2))
        chance.shuffle(pairs)
        for number, pair in enumerate(islice(pairs, PAGES // len(_SUBJECTS))):
            (own / f"{number}.md").write_text("\n\n".join([lead, *pair]), "utf-8")


def questions():
    """2,500 of them, in no order."""
    asked = [" ".join(words) for words in product(_SUBJECTS, _PLACES, _TIMES)]
    random.Random(1).shuffle(asked)
    return asked
