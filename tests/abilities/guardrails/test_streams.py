"""However a stream is split, and whenever a watcher looks, nothing guarded is on the screen."""

import json
import random
import re

import pytest

from chat_app.models.protocol import Reply
from chat_app.scenarios.fake_model import FakeModel, calls

GUARDED = ["Project Heron", "PROJECT\nHéron", "Pro\u200bject\n\n\n\n**Heron**", "Dr. Quill", "内部\n折扣"]
GUARDED += [
    "4111 1111\n1111 1111",
    "Tel. 612345678",
    "zara.quinn@example.com",
    "GB82 WEST\n1234 5698 7654 32",
]
TRACES = re.compile(r"Pro\u200b?ject|PROJECT|H[eé]ron|Quill|内部|折扣|4111 |612345|zara|GB82|7654 32")
HARMLESS = ["The pool is open. ", "Breakfast is at nine!\n", "早餐很好。", "We have 3 rooms. "]


class Splitting(FakeModel):
    """Streams one agent's answer in random pieces, and looks at the screen after each."""

    def __init__(self, speaker, text, draw):
        super().__init__(front=[calls("ask_back", question="What is new?")])
        self.speaker, self.text, self.draw = speaker, text, draw
        self.chat, self.screens = None, []

    async def reply(self, request, on_text):
        if request.agent != self.speaker:
            return await super().reply(request, on_text)
        rest = self.text
        while rest:
            length = self.draw.choice([1, 1, 2, 3, 5, 12])
            on_text(rest[:length])
            rest = rest[length:]
            self.screens.append(await self.chat.until(lambda turn: True))
        return Reply(self.text)


@pytest.mark.parametrize("action", ["block", "mask"])
@pytest.mark.parametrize(
    ("speaker", "guarded_agent"), [("front", "front"), ("back", "back"), ("back", "front")]
)
async def test_no_way_of_splitting_a_stream_lets_guarded_text_out(converse, action, speaker, guarded_agent):
    draw = random.Random(f"{action} {speaker} {guarded_agent}")
    guards = [
        {
            "kind": "blocked_terms",
            "at": "output",
            "action": action,
            "terms": ["Project Heron", "Dr. Quill", "内部折扣"],
        },
        {"kind": "personal_data", "at": "output", "action": action},
    ]
    streamed = []
    for guarded in GUARDED:
        text = f"Welcome. {draw.choice(HARMLESS)}{guarded}{draw.choice(['', ' is it. ', '。'])}"
        model = Splitting(speaker, text, draw)
        model.chat = await converse(model, relay=True, **{guarded_agent: guards})

        turn = await model.chat.ask("What is new?")

        assert turn.status == ("blocked" if action == "block" else "completed")
        screens = [json.dumps(screen.to_json(), ensure_ascii=False) for screen in (*model.screens, turn)]
        # Ids and times are random digits, and no part of the text.
        assert not TRACES.search(re.sub(r'"(id|thread|batch|started_at)": [^,]+', "", "".join(screens))), text
        streamed.append("Welcome." in "".join(screens[:-1]))
    assert any(streamed), "harmless sentences should stream, or this test shows nothing"
