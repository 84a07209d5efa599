"""What the rule-based guardrails add to a turn, and how that grows with the length of a text."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import cycle, islice

from chat_app.engine.guardrail import Evidence, Guardrail
from tests.support.guardrails import evidence, guardrail

TURNS = {
    "English": (
        "Hello, I stayed with you last week and would like to know whether invoice 88 is paid, what the "
        "late departure cost, and whether I may bring my dog when I come back in May. ",
        "Your invoice is paid: the room came to $361.50 and the late departure to $40, which makes $401.50. ",
        "Dogs are welcome in the garden rooms, and the desk will gladly set out a bed and a bowl before you "
        "arrive [1]. Breakfast is served on the terrace when the weather allows, and otherwise in the hall. "
        "If your plans change, tell us and we will move the booking to another day. ",
    ),
    "Spanish": (
        "Hola, me alojé la semana pasada y quería saber si la factura 88 está pagada, cuánto costó la salida "
        "tardía y si podré llevar a mi perro cuando vuelva en mayo. ",
        "La factura está pagada: la habitación costó 361,50 € y la salida tardía 40 €, en total 401,50 €. ",
        "Los perros son bienvenidos en las habitaciones del jardín, y en recepción le prepararán una cama y "
        "un cuenco [1]. El desayuno se sirve en la terraza cuando el tiempo lo permite. Si cambian sus "
        "planes, avísenos y pasaremos la reserva a otro día sin ningún problema. ",
    ),
}
AWKWARD = [
    *[
        "1",
        "1 ",
        "1.",
        "1,",
        "1-",
        "4111 ",
        "1,000",
        "+1 ",
        "(",
        "a",
        "a.",
        "a@",
        "@a.",
        "es91 ",
        "p",
        "p ",
        "p-",
    ],
    *[
        " ",
        "\n",
        "*",
        "\u200b",
        "e\u0301",
        "\ufdfa",
        "内",
        "[1",
        "[1,",
        "$",
        "$1 ",
        "tel ",
        "tel 1234567 ",
        "may 1 ",
    ],
    *["11 4321 5678, ", "4111111111111111 ", "project heron ", "1a", "http://"],
]
GIVEN = partial(
    evidence,
    results={"invoice": {"number": 88, "room": 361.5, "late_fee": 40, "state": "paid", "nights": 3}},
    passages=["Dogs are welcome in the garden rooms for 25 € a stay."],
)


def rule_based() -> dict[str, Guardrail]:
    fields: dict[str, dict[str, list[str]]] = {
        "personal_data": {},
        "blocked_terms": {
            "terms": ["Project Heron", "master key", "staff rate", "tarifa interna", "内部折扣"]
        },
        "topics": {
            "allowed": ["Is my invoice paid?", "May I bring a dog?", "¿Está pagada mi factura?"],
            "refused": ["Which stocks should I buy?", "¿A quién debo votar?"],
        },
        "grounded_figures": {},
        "cite_sources": {},
    }
    return {kind: guardrail(kind, **given) for kind, given in fields.items()}


async def cpu_ms(work: Callable[[], Awaitable[object]], repeats: int) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        await work()
        times.append(1000 * (time.process_time() - start))
    return sorted(times)[repeats // 2]


async def check_all(checks: list[tuple[Guardrail, str, Evidence]]) -> None:
    for guard, text, given in checks:
        finding = await guard.check(text, given)
        assert finding is None or finding.passed, finding


async def a_turn() -> None:
    guards = rule_based()
    for language, (question, figures, prose) in TURNS.items():
        answer = " ".join(islice(cycle((figures + prose * 2).split()), 500 - len(question.split())))
        checks = [(guard, question, GIVEN("input")) for guard in list(guards.values())[:3]]
        checks += [(guard, answer, GIVEN(said=[question])) for guard in guards.values()]
        print(f"A 500-word turn in {language}: {await cpu_ms(partial(check_all, checks), 200):.2f} ms of CPU")


async def growth() -> None:
    print(f"From 10,000 to 100,000 characters, the worst of {len(AWKWARD) + 1} texts (linear is ×10):")
    for kind, guard in rule_based().items():
        rows = []
        for piece in [*AWKWARD, "".join(TURNS["Spanish"])]:
            checks = [partial(guard.check, (piece * size)[:size], GIVEN()) for size in (10_000, 100_000)]
            # The best of three tries side by side, since a busy machine only ever adds time.
            pairs = [(await cpu_ms(checks[0], 5), await cpu_ms(checks[1], 1)) for _ in range(3)]
            short, long = map(min, zip(*pairs, strict=True))
            rows.append((long / max(short, 0.2), long, piece[:18]))  # shorter times are mostly noise
        steepest, slowest = max(rows), max(rows, key=lambda row: row[1])
        print(f"  {kind:17} ×{steepest[0]:.1f} on {steepest[2]!r}; {slowest[1]:.0f} ms on {slowest[2]!r}")
