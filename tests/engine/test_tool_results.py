"""What databases and libraries give may be returned as it is."""

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import collections, dataclasses, datetime, decimal, enum, ipaddress, sqlite3, types, typing
import numpy, pydantic, sqlalchemy

QUERY = "select 1 as id, 'Noor' as name"
Guest = collections.namedtuple("Guest", "id name")
Size = enum.IntEnum("Size", "SMALL")

@dataclasses.dataclass
class Box:
    held: object

class Model(pydantic.BaseModel):
    held: typing.Any

class Rows:
    def __iter__(self):
        return iter([1, 2])

def sqlite(query=QUERY):
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    return connection.execute(query)

def alchemy():
    return sqlalchemy.create_engine("sqlite://").connect().execute(sqlalchemy.text(QUERY)).freeze()()

async def later():
    yield sqlite().fetchone()

@tool
def plain(ctx: Context, code: str):
    """Evaluate."""
    return eval(code)

@tool
async def awaited(ctx: Context, code: str):
    """Evaluate."""
    return eval(code)
'''
NOOR = {"id": 1, "name": "Noor"}
RESULTS = {
    "sqlite().fetchone()": NOOR,
    "sqlite()": [NOOR],
    "{'a': [Box(sqlite()), Model(held=sqlite().fetchall())]}": {"a": [{"held": [NOOR]}] * 2},
    "sqlite('select 1 as id, 2 as id').fetchone()": {"id": 1, "id_2": 2},
    "sqlite(\"select x'ff00' as photo\").fetchone()": {"photo": "/wA="},
    "alchemy().one()": NOOR,
    "alchemy()": [NOOR],
    "alchemy().mappings()": [NOOR],
    "Guest(1, 'Noor')": NOOR,
    "types.MappingProxyType({1: {'a': 2}.values()})": {"1": [2]},
    "ctx.data": {"guest": NOOR},
    "{'rows': later()}": {"rows": [NOOR]},
    "[Rows(), range(2), collections.deque([3])]": [[1, 2], [0, 1], [3]],
    "list(range(5000))": list(range(5000)),
    "{numpy.int64(1): [numpy.float32(0.5), numpy.float64('nan'), numpy.True_]}": {"1": [0.5, None, True]},
    "numpy.eye(2, dtype=int)": [[1, 0], [0, 1]],
    "numpy.array([(1, 'Noor')], dtype=[('id', int), ('name', 'U4')])": [NOOR],
    "numpy.array(['2030-01-02'], dtype='datetime64[ns]')": ["2030-01-02T00:00:00"],
    "{datetime.date(2030, 1, 2): [decimal.Decimal('1.50'), Size.SMALL]}": {"2030-01-02": ["1.50", 1]},
    "ipaddress.ip_network('10.0.0.0/8')": "10.0.0.0/8",
    "{'a\\0b': 'c\\0d'}": {"a\0b": "c\0d"},
}


@pytest.fixture
def run(desk, tmp_path):
    agents = {"clerk": {"tools": ["plain", "awaited"]}}
    folder = write_workspace(tmp_path / "shop", agents, TOOLS, {"data/guest.json": NOOR})

    async def one_turn(tool, first, *others):
        reply = calls(tool, code=first)
        for code in others:
            reply += calls(tool, code=code)
        with FakeModel(clerk=[reply, says("Done.")]) as model:
            return await (await converse(desk, folder, model)).ask("Go")

    return one_turn


@pytest.mark.parametrize("tool", ["plain", "awaited"])
async def test_rows_become_objects_and_iterables_lists_at_any_depth(run, tool):
    steps = steps_of(await run(tool, *RESULTS), "tool")
    assert dict(zip(RESULTS, (step.output for step in steps), strict=True)) == RESULTS


@pytest.mark.parametrize("tool", ["plain", "awaited"])
async def test_a_table_may_be_a_cursor(run, tool):
    assert (await run(tool, "ctx.show(table=sqlite())")).shown == [{"table": [NOOR]}]


async def test_half_a_surrogate_pair_in_a_result_is_replaced(run):
    turn = await run("plain", "{'a\\ud800': 'b\\udfff'}")
    assert steps_of(turn, "tool")[0].output == {"a\ufffd": "b\ufffd"}


async def test_what_has_no_json_fails_and_the_log_names_its_type(run, caplog):
    turn = await run("plain", "[{'a': object()}]", "(loop := [], loop.append(loop))")
    assert [step.error.code for step in steps_of(turn, "tool")] == ["tool_failed"] * 2
    assert "type object cannot become JSON" in caplog.text
