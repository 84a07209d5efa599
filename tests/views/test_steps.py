from typing import get_args

import pytest

from chat_app.engine.steps import ApprovalCard, Decision, Failure, Kind, Status
from chat_app.text.catalogue import LANGUAGES
from chat_app.views.reader import Reader
from chat_app.views.steps import describe, outline
from tests.support.turns import PETS, consulting_turn, model_call, step, turn, workspace

SIMPLE = Reader.of(workspace())
DETAILED = Reader.of(workspace(), depth="detailed")


def told(one, reader=SIMPLE):
    return describe(one, turn(one), reader)


def test_a_consultation_names_the_collaborator_its_question_and_its_answer():
    billing = outline(consulting_turn(), Reader.of(workspace(), "es-AR"))[0]
    assert (billing.title, billing.sentence) == ("Agente · Billing", "Concierge consultó a Billing.")
    assert billing.meta == "1,5 s · US$0,00559"
    assert [(part.label, part.text) for part in billing.parts] == [
        ("Agente colaborador", "Billing"),
        ("Pregunta", "Is invoice 88 paid?"),
        ("Respuesta", "It is paid, within terms [1]."),
    ]


def test_a_specialists_citations_become_the_turns():
    rules = outline(consulting_turn(), SIMPLE)[1]
    assert rules.parts[-1].text == "Small dogs are [2]."
    assert rules.steps[0].parts[0].table.rows == [["[2] Rules › Pets", PETS.quote]]


def test_a_source_that_the_answer_left_out_loses_its_mark():
    billing, rules = outline(consulting_turn(sources=[PETS]), SIMPLE)
    assert (billing.parts[-1].text, rules.parts[-1].text) == (
        "It is paid, within terms.",
        "Small dogs are [1].",
    )


def test_simple_has_no_models_json_or_programmers_names():
    views = outline(consulting_turn(), SIMPLE)
    assert [view.kind for view in views] == ["agent", "agent"]
    (result,) = views[0].steps[0].parts
    assert result.table.rows == [["State", "paid"], ["Total", "1,360.00"], ["Overdue", "No"]]
    assert result.raw is None
    assert "token" not in repr(views)


def test_detailed_adds_models_arguments_json_and_the_context():
    first, billing, *_ = outline(consulting_turn(), DETAILED)
    assert first.sentence == "Concierge decided to use Billing and Rules."
    assert first.context.summary == "About 900 tokens were sent: 11% of a window of 8,000."
    arguments = billing.steps[1].parts[0]
    assert (arguments.table.rows, arguments.raw) == (
        [["invoice_number", "88"]],
        '{\n  "invoice_number": 88\n}',
    )


@pytest.mark.parametrize(
    ("sight", "shown", "hidden"),
    [
        ("agents", "Billing", ["88", "Find invoice", "$", "token"]),
        ("steps", "Invoice 88 is paid.", ["invoice_number", "136000", "$", "token"]),
    ],
)
def test_detailed_shows_no_more_than_the_role_may_see(sight, shown, hidden):
    def words(view):
        own = [view.title, view.sentence, view.meta, view.notes, view.parts, view.context]
        return [own, [words(child) for child in view.steps]]

    everything = repr([words(view) for view in outline(consulting_turn(sight=sight), DETAILED)])
    assert shown in everything
    assert [word for word in hidden if word in everything] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_kind_of_step_has_a_sentence_in_every_state(language):
    for kind in get_args(Kind):
        states = [told(step(kind, "x", status=status), Reader(language)) for status in get_args(Status)]
        assert len({view.sentence for view in states}) == len(states)


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("invalid_room_size", "“Quote” did not accept the value given for “room size”."),
        ("unknown_tool", "Concierge may not use “Quote”, so nothing was done."),
        ("insufficient_stock", "“Quote” could not do it: Only 3 are left."),
    ],
)
def test_a_failure_is_a_plain_sentence_with_its_code_kept_for_detailed(code, sentence):
    failed = step("tool", "quote", status="failed", error=Failure(code, "Only 3 are left."))
    assert (told(failed).sentence, told(failed).parts) == (sentence, [])
    assert told(failed, DETAILED).parts[-1].text == f"{code}: Only 3 are left."


def test_a_write_that_timed_out_reads_outcome_unknown():
    write = step(
        "tool", "refund", status="failed", error=Failure("timeout", ""), details={"outcome_unknown": True}
    )
    assert told(write).sentence.startswith("Outcome unknown")


def test_a_tool_whose_result_was_withheld_is_not_said_to_have_been_stopped():
    check = step("guardrail", "blocked_terms", status="blocked", details={"at": "tool_output"})
    assert "ran, but" in told(step("tool", "refund", status="blocked", steps=[check])).sentence


def test_an_approval_shows_what_was_asked_who_decided_and_why():
    card = ApprovalCard(None, "Refund $90", {"invoice": 88}, 0, Decision(False, "Noor", "Too much"))
    view = told(step("tool", "refund", approval=card))
    assert view.notes == ["Approval asked for: Refund $90", "Rejected by Noor.", "Reason: Too much"]
    assert view.parts[0].table.rows == [["Invoice", "88"]]


def test_a_fallback_is_labelled_even_in_simple():
    (view,) = outline(turn(model_call(details={"fallback_for": "openai:first"})), SIMPLE)
    assert view.notes == ["A fallback model stood in for openai:first."]


def test_a_guess_at_an_agent_that_was_not_offered_does_not_reveal_its_name():
    guess = model_call(output={"text": "", "tool_calls": [{"name": "ask_hr", "arguments": {}}]})
    reader = Reader(depth="detailed", names={"hr": "People Team"})
    assert "People Team" not in repr(told(guess, reader))


def test_a_check_says_what_it_found_and_what_it_did():
    check = step(
        "guardrail", "personal_data", output="Found a card.", details={"at": "input", "action": "mask"}
    )
    assert told(check).sentence == "Found a card. It was hidden before the text went on."


def test_a_figure_names_the_step_that_it_came_from():
    quote = step("tool", "get_quote")
    figure = {"text": "136.00", "explanation": "Converted from 13600.", "step": quote.id}
    check = step("guardrail", "grounded_figures", details={"figures": [figure]})
    (part,) = describe(check, turn(quote, check), SIMPLE).parts
    assert part.table.rows == [["136.00", "Converted from 13600. See “Get quote”."]]


def test_a_model_is_not_blamed_for_a_call_that_a_crash_interrupted():
    lost = step("model", "a-model", status="failed", error=Failure("interrupted", ""))
    assert told(lost).sentence == "This step was interrupted before it finished."
