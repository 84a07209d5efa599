import codecs
import json
import random
import re

import pytest

from chat_app.workspace.changes import written
from chat_app.workspace.definitions import Agent
from chat_app.workspace.yaml.document import parse_yaml
from chat_app.workspace.yaml.rewrite import encode_like, new_file, rewrite
from chat_app.workspace.yaml.validation import validate

BLOCKS = """\
# c1 Billing, owned by Finance.
---
name: 'Billing'   # c2
description: >-  # c3
  Invoices, payments
  and refunds.

# c4
instructions: |
  Be brief.
  # A heading, not a comment.

examples:
  # c5
  - "Is 88 paid?"  # c6
  - "Refund it."

  # c7
tools:  # c8
  - find  # c9
  # - old_tool c10
  - refund
collaborators:
  - rules  # c11
  # c12
  - when: Parcels.  # c13
    agent: shipping
    keywords: [parcel, box]  # c14
    # c15
guardrails:
  - personal_data  # c16
  - kind: blocked_terms
    terms:
      - Falcon  # c17
      - Merlin  # c18
limits:
  decisions: 5  # c19
  output_tokens: 4096  # c20
memory: yes  # c21
# c22
"""
BRACKETS = """\
name: Billing
description: Invoices
  and refunds.  # c1
model:   # c2
        # c3
examples: Is 88 paid?  # c4
tools: [  # c5
  find,    # c6
  # c7
  refund,  # c8
]
knowledge: [terms,  # c9
            prices]  # c10
audience: [
  staff,  # c11
  board  # c12
]
collaborators: [rules, {agent: shipping, when: "Parcels, boxes.", relay: true}]  # c13
guardrails:
- {kind: blocked_terms, terms: [Falcon], at: output}  # c14
-   kind: topics  # c15
    refused: politics
limits: {decisions: 5}  # c16
skills: []  # c17"""
ALIASES = """\
name: &name Billing  # c1
description: *name  # c2
collaborators:
    - &link
      agent: rules  # c3
      keywords: &words [Falcon, Merlin]  # c4
      relay: true
    - <<: *link  # c5
      agent: shipping
guardrails:
    - kind: blocked_terms
      terms: *words  # c6
mcp:
    - server: weather  # c7
      no_approval: true
"""
JSON = json.dumps(
    {"name": "Billing", "description": "D", "tools": ["find"], "limits": {"decisions": 5}}, indent=2
)
COMMENT = re.compile(r"# (?:- old_tool )?c\d+.*")
WORDS = [
    "find",
    "007",
    "no",
    "a: b #x",
    "*x",
    "- 'y' \"z\"",
    "Smith, John",
    "入门 🎉",
    "x\x07\u2028y",
    "a\n\n b",
]
TEXTS = [*WORDS, "One line.", "Invoices, payments and refunds.\nAnd " + "more and " * 30 + "more."]


def read(text):
    agent, mistakes = validate(parse_yaml(text, "a.yaml"), Agent)
    assert not mistakes
    return agent


def changed(text, **fields):
    before = read(text)
    return rewrite("a.yaml", text, before, Agent.model_validate(before.model_dump() | fields))


def shuffled(chance, items, fresh):
    kept = [item for item in items if chance.random() < 0.7]
    for _ in range(chance.randrange(3)):
        kept.insert(chance.randint(0, len(kept)), fresh())
    return kept[::-1] if chance.random() < 0.1 else kept


def random_edit(chance, agent):
    def words(items):
        return shuffled(chance, items, lambda: chance.choice(WORDS))

    def link(row):
        return row | chance.choice(
            [{}, {"when": chance.choice([None, *TEXTS])}, {"keywords": words(row.get("keywords", []))},
             {"when": None, "keywords": [], "relay": False}, {"relay": True}]
        )  # fmt: skip

    def guardrail(row):
        return row | chance.choice(
            [{}, {"action": "warn"}, {"at": ["tool_output", "input"]}, {"message": chance.choice(TEXTS)},
             {"terms": words(row.get("terms", [])), "timeout": 2.5}]
        )  # fmt: skip

    data = agent.model_dump()
    links = shuffled(chance, data["collaborators"], lambda: {"agent": chance.choice("abc")})
    guardrails = shuffled(chance, data["guardrails"], lambda: {"kind": "personal_data"})
    edits = {
        **{key: chance.choice(WORDS) for key in ("name", "model")},
        "description": chance.choice(TEXTS),
        "instructions": chance.choice(["", *TEXTS]),
        **{key: words(data[key]) for key in ("examples", "tools", "knowledge", "audience", "skills")},
        "collaborators": list(map(link, links)),
        "guardrails": list(map(guardrail, guardrails)),
        "limits": chance.choice([{}, {"decisions": 7}, {"context_tokens": 900}]),
        "memory": not agent.memory,
        "mcp": chance.choice([[], [{"server": "weather"}], [{"server": "maps", "tools": []}]]),
    }
    return Agent.model_validate(data | dict(chance.sample(list(edits.items()), chance.randint(1, 8))))


@pytest.mark.parametrize(
    "text", [BLOCKS, BRACKETS, ALIASES, JSON], ids=["blocks", "brackets", "aliases", "json"]
)
def test_any_edit_reads_back_as_it_was_made_and_keeps_every_comment(text):
    before = read(text)
    for seed in range(40):
        after = random_edit(random.Random(seed), before)
        result = rewrite("a.yaml", text, before, after)
        assert written(read(result)) == written(after) == written(read(new_file(after))), seed
        assert sorted(COMMENT.findall(result)) == sorted(COMMENT.findall(text)), seed
        assert text != JSON or json.loads(result)


@pytest.mark.parametrize(
    ("text", "fields", "old", "new"),
    [
        (BLOCKS, {"name": "Bo's"}, "'Billing'", "'Bo''s'"),
        (BLOCKS, {"instructions": "Be kind."}, "Be brief.\n  # A heading, not a comment.", "Be kind."),
        (
            BLOCKS,
            {"description": "Invoices, payments and refunds.\nTax."},
            "refunds.\n",
            "refunds.\n\n  Tax.\n",
        ),
        (BLOCKS, {"tools": ["find", "refund", "void"]}, "  - refund\n", "  - refund\n  - void\n"),
        (BLOCKS, {"tools": ["refund"]}, "- find  # c9", "# c9"),
        (BLOCKS, {"examples": ["Hi", "Is 88 paid?", "Refund it."]}, "examples:\n", 'examples:\n  - "Hi"\n'),
        (BLOCKS, {"memory": False}, "memory: yes  # c21", "# c21"),
        (BLOCKS, {"limits": {"decisions": 6}}, "decisions: 5", "decisions: 6"),
        (BLOCKS, {"hand_off": True}, "# c21\n", "# c21\nhand_off: true\n"),
        (BRACKETS, {"tools": ["find", "refund", "void"]}, "# c8\n", "# c8\n  void,\n"),
        (BRACKETS, {"audience": ["staff", "board", "hr"]}, "board  # c12\n", "board,  # c12\n  hr\n"),
        (BRACKETS, {"knowledge": ["terms", "prices", "faq"]}, "prices]", "prices,\n            faq]"),
        (BRACKETS, {"limits": {"decisions": 5, "context_tokens": 9}}, "5}", "5, context_tokens: 9}"),
        (BRACKETS, {"skills": ["tax"]}, "[]", "[tax]"),
        (BRACKETS, {"model": "offline"}, "model:", "model: offline"),
        (ALIASES, {"mcp": [{"server": "weather"}]}, "      no_approval: true\n", ""),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_only_what_differs_is_touched(text, fields, old, new):
    assert changed(text, **fields) == text.replace(old, new)


def test_a_row_is_changed_in_place_and_its_comments_stay_beside_it():
    links = [
        {"agent": "rules", "relay": True},
        {"agent": "shipping", "when": "Post.", "keywords": ["parcel"]},
    ]
    wanted = BLOCKS.replace("- rules  # c11", "- agent: rules  # c11\n    relay: true")
    assert changed(BLOCKS, collaborators=links) == wanted.replace("Parcels", "Post").replace(", box", "")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode("cp1252"),
        lambda text: text.replace("\n", "\r\n", 1).replace("# ", "#\xa0").encode(),
    ],
)
def test_a_file_is_saved_as_it_was_before(save):
    text = "name: {}\n# Facturación y devolución de artículos, también en España.\n"
    assert encode_like(save(text.format("A")), text.format("B")) == save(text.format("B"))


def test_text_that_the_old_encoding_cannot_hold_is_saved_as_utf_8():
    assert encode_like("name: Facturación\n".encode("cp1252"), "name: 账单\n") == "name: 账单\n".encode()
