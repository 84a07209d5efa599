import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import WorkspaceError, excerpt
from chat_app.workspace.yaml.document import parse_yaml
from chat_app.workspace.yaml.validation import validate

HEAD = "name: Support\ndescription: Helps.\n"
AROUND = {
    "billing.yaml": "name: Billing\ndescription: Bills.\n",
    "old.yaml": "name: Old\ndescription: Gone.\narchived: true\ntools: [long_gone]\n",
    "knowledge/rules/a.md": "Rules.",
    "policy.md": "Policy.",
    "fake.png": "Not an image.",
    "tools.py": "from chat_app import tool\ndef plain(): ...\n"
    "@tool\ndef find(): ...\n@tool(after=find)\ndef pay(): ...\n@tool\ndef search_docs(): ...\n",
}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 50}]\n" for n in range(9))


def test_a_mistake_says_where_what_and_how_to_fix_it(mistakes_in):
    files = {"billing.yaml": HEAD, "shipping.yaml": HEAD}
    (mistake,) = mistakes_in(files | {"support.yaml": HEAD + "collaborators: [biling, shipping]\n"})
    assert str(mistake) == (
        'support.yaml:3: "support" consults "biling", but no agent has that name.\n\n'
        "  3 | collaborators: [biling, shipping]\n"
        "    |                 ^^^^^^\n\n"
        'Did you mean "billing"? Your other agents are: billing, shipping.\n'
        "To add a new one, create biling.yaml beside this file."
    )


def test_every_mistake_comes_at_once_and_none_causes_another(mistakes_in):
    mistakes = mistakes_in(
        {
            "workspace.yaml": "entry: support\ntimezone: Mars\nlimits: {seconds: soon}\n",
            "support.yaml": """\
                nmae: Support
                description: Helps.
                collaborators:
                  - {when: Never.}
                  - broken
                  - nobody
                tools: [missing]
            """,
            "broken.yaml": "name: [\n",
            "data/stock.json": '{"a": 1,\n oops}',
            "tools.py": "from chat_app import tool\n@tool(sais='x')\ndef f(a): ...\n",
        }
    )
    assert [f"{each.file}:{each.line}" for each in mistakes] == [
        *("broken.yaml:1", "data/stock.json:2"),
        *("support.yaml:1", "support.yaml:4", "support.yaml:6", "support.yaml:7"),
        *("tools.py:2", "tools.py:3", "workspace.yaml:2", "workspace.yaml:3"),
    ]


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        ("colaborators: [billing]", 3, 'Did you mean "collaborators"?'),
        ("version: 3", 3, "not a key"),
        ("name: Again", 3, "here and on line 1"),
        ("tools:\n\t- find", 4, "tab"),
        ("instructions: Note: be brief", 3, "goes in quotes"),
        ('instructions: "Be brief\ntools: []', 3, "Close the quotes"),
        ("tools: [find\nmemory: true", 3, "Close the list"),
        ("memory：true\ntools: []", 3, "plain colon"),
        ("instructions: !!python/object:os.system x", 3, 'start with "!"'),
        ("instructions: *Important*", 3, "put it in quotes"),
        ("instructions: a\x00b", 3, "control character"),
        ("instructions: #1 rule", 3, "for a comment"),
        ("examples:\n  - #12 please\n  - b", 4, "for a comment"),
        ("examples: ['#1', #2]\ntools: []", 3, '"#2]" for a comment'),
        ("limits: {decisions: #2}", 3, '"#2}" for a comment'),
        ("```", 3, "Remove any ```"),
        ("---\nname: B", 4, "second document"),
        ("examples:\n  - Note: this", 4, "goes in quotes"),
        ("examples: " + "[" * 5000, 3, "nested more than"),
        (BOMB, 6, "what aliases repeat"),
        ("examples: &a [*a]", 3, "not defined before"),
        ("memory: maybe", 3, "true or false"),
        ("files: reed", 3, 'Did you mean "read"?'),
        ("limits: {decisions: 0}", 3, "more than 0"),
        ("limits: {decisions: true}", 3, "whole number"),
        ("limits:\n  output_tokens: 4.000", 4, "whole number"),
        ("instructions_file: polcy.md", 3, 'Did you mean "policy.md"?'),
        ("instructions: A\ninstructions_file: policy.md", 4, "Keep one"),
        ("collaborators: [support]", 3, "itself"),
        ("collaborators: [old]", 3, "archived"),
        ("collaborators: [billing, billing]", 3, "twice"),
        ("collaborators: [bank/loans]", 3, 'another workspace, "bank"'),
        ("collaborators:\n  - when: Loans.\n    agent: loans", 5, 'another workspace, "bank"'),
        ("tools: [fnd]", 3, 'Did you mean "find"?'),
        ("tools: [plain]", 3, "Put @tool"),
        ("tools: [billing]", 3, '"collaborators"'),
        ("tools: [pay]", 3, 'Add "find"'),
        ("tools: [search_docs]\nknowledge: rules", 3, "Rename it"),
        ("knowledge: [../rules]", 3, 'Did you mean "rules"?'),
        ("skills: [refunds]", 3, "skills/refunds/SKILL.md"),
        ("mcp: [weather]", 3, "workspace.yaml"),
        ("archived: true", 3, "entry agent"),
        ("guardrails: [blocked_term]", 3, 'Did you mean "blocked_terms"?'),
        ("guardrails: [{kind: blocked_terms}]", 3, '"terms"'),
        ("guardrails: [{kind: topics, allowed: a, at: input, action: retry}]", 3, "Only an answer"),
        ("guardrails: [{kind: cite_sources, at: input}]", 3, "It runs at: output"),
        ("guardrails: [{kind: cite_sources, terms: a}]", 3, "no use"),
        ("guardrails: [{kind: cite_sources, message: Sorry, no}]", 3, "a comma ends a value"),
        ("guardrails: [{kind: personal_data, only: [cards]}]", 3, 'Did you mean "card"?'),
        ("guardrails: [{kind: custom, function: plane}]", 3, 'Did you mean "plain"?'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_in_an_agents_file_is_found_at_its_line(mistakes_in, write, text, line, told):
    write({"loans.yaml": HEAD}, "bank")
    (mistake,) = mistakes_in(AROUND | {"support.yaml": f"{HEAD}{text}\n"})
    assert (mistake.file, mistake.line) == ("support.yaml", line)
    assert told in str(mistake) and mistake.fix and "^" in mistake.excerpt


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("format: 2\nnew_key: 1", "Upgrade"),
        ("timezone: europe/lisboa", 'Did you mean "Europe/Lisbon"?'),
        ("timezone: ../etc", "Area/City"),
        ("language: Spanish", "en, es, zh"),
        ("title: ${UNSET_HERE}", "UNSET_HERE=…"),
        ("limits: {seconds: '${UNSET_HERE}'}", "is not set"),
        ("limits: {cost_usd: $1}", "no units"),
        ("limits: {seconds: .inf}", "a number"),
        ("people: {a: {name: A, role: boss}}", "operator"),
        ("sees: {usr: steps}", 'Did you mean "user"?'),
        ("providers: {g: {base_url: localhost}}", "http://"),
        ("providers: {g: {base_url: 'http://g', api_key_env: sk-abc}}", "not the key itself"),
        ("mcp: {a: {timeout: 3}}", '"command" or "url"'),
        ("currency: {code: euros, per_usd: 1}", "three-letter"),
        ("currency: {code: eur}", "per_usd"),
        ("brand: {colour: 'red;}'}", "hexadecimal"),
        ("brand: {logo: gone.png}", "not a file"),
        ("brand: {logo: fake.png}", "not the image"),
        ("brand: {logo: 'https://example.com/a.png'}", "another host"),
    ],
)
def test_a_mistake_in_the_settings_is_found_at_its_line(mistakes_in, text, told):
    (mistake,) = mistakes_in(AROUND | {"workspace.yaml": f"entry: support\n{text}\n"})
    assert (mistake.file, mistake.line) == ("workspace.yaml", 2)
    assert told in str(mistake) and "sk-abc" not in str(mistake)


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"workspace.yaml": None}, "no workspace.yaml"),
        ({"workspace.yaml": ""}, '"entry" is missing'),
        ({"workspace.yaml": "entry: suport"}, 'Did you mean "support"?'),
        ({"support.yml": HEAD}, "support.yaml and support.yml"),
        ({"support.yaml": "- a list"}, "the file must be a block"),
        ({"support.yaml": "name: ' '\ndescription: D"}, '"name" is empty'),
        ({"support.yaml": HEAD + "#" * 1_000_000}, "limit of 1 MB"),
        ({"support.yaml": bytes(range(256))}, "support.yaml"),
        ({"atención al cliente.yaml": HEAD}, "atencion_al_cliente.yaml"),
        ({"data/a.json": "[NaN]"}, "NaN"),
    ],
)
def test_a_mistake_in_a_whole_file_is_named(mistakes_in, files, told):
    (mistake,) = mistakes_in(files)
    assert told in str(mistake)


def test_what_works_but_not_as_meant_is_a_warning(load):
    masks = "guardrails: [{kind: personal_data, only: [%s]}]\n"
    workspace = load(
        {
            "support.yaml": HEAD + "collaborators: [a]\n" + masks % "card, national_id",
            "a.yaml": "name: First\ndescription: D\ncollaborators: [b]\nhand_off: true\n"
            + masks % "card, es_dni",
            "b.yaml": "name: Second\ndescription: D\ncollaborators: [c]\n" + masks % "iban",
            "c.yaml": "name: Room #12\ndescription: D # A comment.\nguardrails: cite_sources\n",
        }
    )
    assert [(each.file, each.line, each.code) for each in workspace.warnings] == [
        ("a.yaml", 4, "specialist_hand_off"),
        ("b.yaml", 3, "too_deep"),
        ("b.yaml", 4, "masks_late"),
        ("c.yaml", 1, ""),
        ("c.yaml", 3, "nothing_to_cite"),
    ]


def test_a_no_break_space_that_breaks_other_yaml_is_pointed_at():
    with pytest.raises(WorkspaceError, match=r"a\.yaml:1: this is a no-break space"):
        parse_yaml("title:\xa0A\nturns: []", "a.yaml")


def test_carets_stand_under_wide_characters_and_in_long_lines():
    assert excerpt(1, "名字: 入门", 4, 6) == "  1 | 名字: 入门\n    |       ^^^^"
    shown, carets = excerpt(1, "x" * 500 + "HERE" + "x" * 500, 500, 504).split("\n")
    assert shown.index("HERE") == carets.index("^^^^") and len(shown) < 120


PIECES = [
    *"[]{}:,-#&*!|>'\"?%\t\n a1",
    "\n  ",
    ": ",
    "- ",
    "<<",
    "name",
    "guardrails",
    "kind",
    "at",
    "mcp",
    "\\U",
]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_an_agent_or_mistakes(text):
    try:
        agent, mistakes = validate(parse_yaml(text, "a.yaml"), Agent)
    except WorkspaceError as error:
        agent, mistakes = None, error.mistakes
    assert agent or mistakes
