import asyncio
import subprocess
import sys
import threading

import pytest

from chat_app import Context, tool


async def test_tools_may_be_plain_or_async_with_or_without_ctx(ctx):
    @tool
    def plain(n: int):
        return n + 1, threading.current_thread() is threading.main_thread()

    @tool(name="greet", description="Greets.", title="Greeting")
    async def hello(context: Context):
        return context.user.name

    assert await plain.run(ctx, {"n": 1}) == (2, False)
    assert await hello.run(ctx, {}) == "Noor"
    assert (hello.name, hello.description, hello.title) == ("greet", "Greets.", "Greeting")
    assert plain(2) == (3, True)


async def test_hung_tools_do_not_starve_the_next_one(ctx):
    release = threading.Event()
    hang = tool(lambda: release.wait(), name="hang")
    hung = [asyncio.create_task(hang.run(ctx, {})) for _ in range(64)]
    await asyncio.sleep(0)
    await tool(release.set, name="free").run(ctx, {})
    assert all(await asyncio.gather(*hung))


def test_a_hung_tool_does_not_keep_the_process_alive():
    program = """
import asyncio, threading
from chat_app.workspace.tools.calls import call
try:
    asyncio.run(asyncio.wait_for(call(threading.Event().wait), 0.01))
except TimeoutError:
    print("left")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120) == "left\n"


@pytest.mark.parametrize("raised", [SystemExit, StopIteration])
async def test_a_tool_that_exits_or_exhausts_an_iterator_merely_fails(ctx, raised):
    @tool
    def leave():
        raise raised

    with pytest.raises(RuntimeError):
        await leave.run(ctx, {})


@pytest.mark.parametrize(
    ("needs_approval", "who"),
    [
        (True, True),
        ("operator", "operator"),
        (lambda ctx, order, cents: "operator" if cents > 100 else False, "operator"),
        (lambda ctx, cents: cents > 1000, False),
        (lambda cents: cents > 100, True),
        (lambda ctx, **arguments: arguments["order"] == "A" and ctx.user.id == "noor", True),
        (lambda ctx, arguments: arguments["cents"] == 500, True),
    ],
)
async def test_approval_implies_writing_and_may_depend_on_the_arguments(ctx, needs_approval, who):
    @tool(needs_approval=needs_approval, preview=lambda ctx, cents: f"{ctx.user.name} gets {cents}.")
    def refund(order: str, cents: int): ...

    assert refund.writes and not refund.flaws
    assert await refund.approver(ctx, {"order": "A", "cents": 500}) == who
    assert await refund.preview_text(ctx, {"order": "A", "cents": 500}) == "Noor gets 500."


@pytest.mark.parametrize("rule", ["user", lambda: "user"])
async def test_approval_by_the_user_is_by_the_person_asking_and_no_other_customer(ctx, rule):
    assert await tool(lambda: None, name="pay", needs_approval=rule).approver(ctx, {}) is True


async def test_an_approver_that_is_no_role_is_an_error_and_not_the_person_asking(ctx):
    with pytest.raises(ValueError, match="boss"):
        await tool(lambda: None, name="pay", needs_approval=lambda ctx: "boss").approver(ctx, {})


RESULT = {"cents": 1360050, "rate": 2.5, "ok": True, "gone": None, "rows": [{"name": "A"}, {"name": "B"}]}


@pytest.mark.parametrize(
    ("says", "language", "sentence"),
    [
        ("{cents:cents}", "en", "13,600.50"),
        ("{cents:cents}", "es", "13.600,50"),
        ("{cents:cents}", "es-MX", "13,600.50"),
        ("{cents:cents} 元", "zh", "13,600.50 元"),
        ("{number} {size} {rate} {rate:.2f} {cents:,} {ok}", "es", "10001 7 2,5 2,50 1.360.050 sí"),
        ("{rows.name}; {rows[1].name}; {{x}}", "en", "A and B; B; {x}"),
        ("{missing}", "en", None),
        ("{gone}", "en", None),
        ("{rows}", "en", None),
        ("{number.real}", "en", None),
        ("{rows[0].name:cents}", "en", None),
    ],
)
def test_says_words_a_result_for_its_reader_or_not_at_all(says, language, sentence):
    @tool(says=says)
    def find(number: int, size: int = 7): ...

    assert find.sentence({"number": 10001}, RESULT, language) == sentence


def test_says_can_name_a_result_that_is_no_dictionary():
    assert tool(lambda: 5, name="count", says="{result} left").sentence({}, 5, "en") == "5 left"
