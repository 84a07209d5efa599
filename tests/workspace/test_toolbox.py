import pytest

HEAD = "from __future__ import annotations\nfrom typing import Literal\nfrom chat_app import Context, tool\n"
USES_HELPERS = """
    from chat_app import tool
    import helpers
    from lib.rates import RATE

    @tool
    def greet():
        import later
        return helpers.WORD, RATE, later.WORD
"""


def beside(word):
    return {
        "tools.py": USES_HELPERS,
        "helpers.py": f"WORD = {word!r}",
        "later.py": "from .helpers import WORD",
        "lib/rates.py": "import helpers\nRATE = helpers.WORD.upper()",
    }


def test_two_workspaces_keep_their_own_modules_of_the_same_name(load):
    first, second = load(beside("one"), "first"), load(beside("two"), "second")
    assert first.tools["greet"]() == ("one", "ONE", "one")
    assert second.tools["greet"]() == ("two", "TWO", "two")


def test_loading_again_sees_an_edit_at_once_and_leaves_no_bytecode(load):
    load(beside("one"))
    again = load(beside("two"))
    assert again.tools["greet"]() == ("two", "TWO", "two")
    assert not list(again.folder.rglob("__pycache__"))


def test_a_type_may_be_defined_below_its_tool_and_tools_may_be_made_in_a_loop(load):
    source = """
from pydantic import BaseModel
@tool
def buy(item: Item) -> NeverImported: ...
class Item(BaseModel):
    size: int
MADE = [tool(lambda: 1, name=name) for name in ("a", "b")]
def on_hand_off(ctx): ...
"""
    workspace = load({"tools.py": HEAD + source})
    assert workspace.tools["buy"].read_arguments({"item": {"size": 1}})["item"].size == 1
    assert list(workspace.tools) == ["buy", "a", "b"] and "on_hand_off" in workspace.functions


@pytest.mark.parametrize(
    ("source", "line", "told"),
    [
        ("def broken(:\n", 4, "not valid Python"),
        ("x = 1\nraise KeyError('PRICE')\n", 5, "KeyError: 'PRICE'"),
        ("import sys\nsys.exit(3)\n", 5, "SystemExit"),
        ("import no_such_package\n", 4, "Install the package"),
        ("@tool('find')\ndef f(): ...\n", 4, "name='find'"),
        ("@tool(need_approval=True)\ndef f(): ...\n", 4, 'Did you mean "needs_approval"?'),
        ("@tool(needs_approval='operater')\ndef f(): ...\n", 4, 'Did you mean "operator"?'),
        ("@tool(needs_approval=lambda ctx, amont: True)\ndef f(amount: int): ...\n", 4, "ctx, amount"),
        ("@tool(timeout='5')\ndef f(): ...\n", 4, "number of seconds"),
        ("@tool(timeout=0)\ndef f(): ...\n", 4, "above 0"),
        ("@tool(name='find order')\ndef f(): ...\n", 4, "providers refuse"),
        ("@tool\ndef f(\n    a: int,\n    b,\n): ...\n", 7, 'type of "b"'),
        ("@tool\ndef f(a: Nowhere): ...\n", 5, "Nowhere"),
        ("import io\n@tool\ndef f(a: io.StringIO): ...\n", 6, "JSON cannot carry"),
        ("@tool\ndef f(**anything): ...\n", 5, "parameters="),
        ("@tool\ndef f(a: int, ctx: Context): ...\n", 5, 'Put "ctx" first'),
        ("@tool(parameters={'type': 'objet'})\ndef f(**a): ...\n", 4, "not a JSON Schema"),
        ("@tool(parameters={'properties': {'a': {}}})\ndef f(b): ...\n", 4, "same names"),
        ("@tool(\n    writes=True,\n    says='{a.__class__}',\n)\ndef f(a: int): ...\n", 6, "not the name"),
        ("@tool(says='{a:euros}')\ndef f(a: int): ...\n", 4, ":cents"),
        ("@tool(says='{numbr}')\ndef f(number: int) -> str: ...\n", 4, 'Did you mean "number"?'),
        ("@tool(examples='Book it')\ndef f(): ...\n", 4, "a list of requests"),
        ("@tool(examples=['Book it', 3])\ndef f(): ...\n", 4, "a list of requests"),
        ("@tool(aliases={'rom': {}})\ndef f(room: str): ...\n", 4, 'Did you mean "room"?'),
        ("@tool(aliases={'a': ['x']})\ndef f(a: str): ...\n", 4, "which value"),
        ("@tool(aliases={'a': {'z': ['x']}})\ndef f(a: Literal['y']): ...\n", 4, '"a" cannot be'),
        ("@tool(aliases={'a': {'y': ['x'], 'z': ['X']}})\ndef f(a: str): ...\n", 4, "for both"),
        ("@tool\ndef find(): ...\n@tool(after='fnd')\ndef f(): ...\n", 6, 'Did you mean "find"?'),
        ("@tool(after='f')\ndef f(): ...\n", 4, "can never run"),
        ("@tool\ndef f(): ...\n@tool(name='f')\ndef g(): ...\n", 6, "same name"),
    ],
)
def test_a_mistake_in_tools_is_reported_at_its_line(mistakes_in, source, line, told):
    (mistake,) = mistakes_in({"tools.py": HEAD + source})
    assert (mistake.file, mistake.line) == ("tools.py", line)
    assert told in str(mistake) and mistake.fix and "^" in mistake.excerpt


def test_a_module_that_raises_is_named_and_its_tools_are_not_also_called_unknown(mistakes_in):
    agent = "name: S\ndescription: D\ntools: [greet]\n"
    (mistake,) = mistakes_in(beside("one") | {"helpers.py": "\n1 / 0\n", "support.yaml": agent})
    assert mistake.headline.startswith("helpers.py:2: loading stopped here with ZeroDivisionError")
