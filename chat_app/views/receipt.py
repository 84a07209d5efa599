"""An answer or a conversation as one HTML file that loads nothing, needs no script and prints well."""

from collections.abc import Sequence
from dataclasses import replace

from chat_app.engine.turn import Turn
from chat_app.views import html
from chat_app.views.brand import branding_of
from chat_app.views.cost_projection import projection
from chat_app.views.costs import breakdown_of
from chat_app.views.reader import Reader
from chat_app.workspace.workspace import Workspace


def receipt(
    turns: Sequence[Turn], workspace: Workspace, reader: Reader, *, with_projection: bool = True
) -> str:
    # Receipts get shared, so they never include the agents' instructions.
    reader = replace(reader, prompts=False)
    # Each turn lists its own calls, so the whole needs only a row for each agent.
    cost = breakdown_of(turns, replace(reader, depth="simple"))
    consulted = dict.fromkeys(agent for turn in turns for agent in turn.consulted)
    return html.templates.get_template("receipt.html").render(
        reader=reader,
        look=branding_of(workspace),
        stylesheet=html.stylesheet(),
        turns=turns,
        rendered=[html.turn_html(turn, reader, opened=True) for turn in turns],
        consulted=[reader.agent(agent) for agent in consulted],
        seconds=sum(turn.seconds for turn in turns),
        cost=cost,
        simulated=any(turn.is_simulated for turn in turns),
        chart=html.cost_chart_html(turns, reader) if len(turns) > 1 else "",
        projection=projection(turns, workspace, reader) if with_projection else None,
    )
