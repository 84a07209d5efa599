"""What an agent is told of the cards behind one of its calls: those edited, withdrawn or still waiting."""

from typing import Any

from chat_app.engine.steps import Step, ToolStep, cards_in
from chat_app.workspace.tools.names import WITHDRAW

_NOTES = {
    "edited": "The person edited the card. `edited` holds the call's real arguments: what was asked for "
    "before no longer holds. Report only these values.",
    "withdrawn": "The card for each call in `withdrawn` is closed, and nothing was done. If the person now "
    "corrects it, ask for it once more, with the corrected values and the others unchanged. If they drop it "
    "or speak of something else, do not ask for it again.",
    "waiting": "Each call in `waiting` stays open for staff. If the person corrects or drops one, call "
    f"{WITHDRAW} first. A separate request leaves it open.",
}


def card_report(step: Step | None) -> dict[str, Any]:
    """Keys to add to the call's result. For a consultation they cover every level below it."""
    report: dict[str, Any] = {}
    for call, card in cards_in([step] if step else []):
        if card.edits:
            changed = {name: call.input.get(name) for name in card.edited}
            report.setdefault("edited", []).append(described(call) | {"changed": changed})
        if card.state in ("withdrawn", "open"):
            report.setdefault("waiting" if card.state == "open" else "withdrawn", []).append(described(call))
    return report | {"note": " ".join(_NOTES[key] for key in report)} if report else {}


def described(call: ToolStep) -> dict[str, Any]:
    return {"tool": call.name, "arguments": call.input}
