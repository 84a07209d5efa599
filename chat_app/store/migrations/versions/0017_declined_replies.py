"""Stored replies in which the stand-in said that it could not help are marked so, as new ones are."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_steps = sa.table("steps", *map(sa.column, ("turn_id", "position", "body")))
_REFUSALS = (
    *("I'm not sure I can help with that.", "No sé si puedo ayudarle con eso.", "我不确定能否帮上忙。"),
    *("I didn't understand that.", "No entendí el mensaje.", "我没有理解这句话。"),
    *("I'm a simple stand-in, and", "Soy un sustituto sencillo y", "我只是一个简单的离线替身，"),
    *("I can't pass you to a person", "Desde este chat no puedo pasarle", "这个对话无法转接人工。"),
)
"""How they began."""


def upgrade() -> None:
    connection, body = op.get_bind(), _steps.c.body
    # Bodies are JSON with everything but ASCII escaped.
    refusals = (body.contains(json.dumps(text)[1:-1], autoescape=True) for text in _REFUSALS)
    likely = sa.select(_steps).where(body.contains('"name":"offline"'), sa.or_(*refusals))
    for turn_id, position, stored in connection.execute(likely).all():
        step = json.loads(stored)
        if (step["kind"], step["name"]) != ("model", "offline"):
            continue
        if (step.get("output") or {}).get("text", "").startswith(_REFUSALS):
            step.setdefault("details", {})["declined"] = True
            marked = json.dumps(step, separators=(",", ":"))
            connection.execute(
                sa.update(_steps).filter_by(turn_id=turn_id, position=position).values(body=marked)
            )
