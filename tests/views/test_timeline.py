from chat_app.views.reader import Reader
from chat_app.views.timeline import timeline
from tests.support.turns import consulting_turn, step, turn, workspace


def test_specialists_asked_together_start_together():
    billing, lookup, rules, _ = timeline(consulting_turn(), Reader.of(workspace()))
    assert billing.start == rules.start < lookup.start
    assert (billing.alongside, lookup.alongside) == ("At the same time as Rules.", "")


def test_a_wait_for_a_person_takes_no_room():
    spans = timeline(
        turn(step("tool", "quote", seconds=1), step("tool", "book", at=3600, seconds=1)), Reader()
    )
    assert [(span.start, span.length, span.alongside) for span in spans] == [(0, 0.5, ""), (0.5, 0.5, "")]
