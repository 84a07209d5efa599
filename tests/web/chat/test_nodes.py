import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.web.chat.nodes import Node, changes, replace_all


def node(id, output="", children=(), html="", **fields):
    return Node(id, {"output": output, **fields}, html, children)


class ChainlitsPage:
    """What Chainlit's script does with each event."""

    def __init__(self):
        self.steps, self.html = [], {}

    def find(self, id, among=None):
        for step in self.steps if among is None else among:
            if found := step if step["id"] == id else self.find(id, step["steps"]):
                return found
        return None

    def apply(self, events):
        for name, payload in copy.deepcopy(list(events)):
            if name == "new_message":
                parent = payload.pop("parentId")
                (self.find(parent)["steps"] if parent else self.steps).append(payload)
            elif name == "update_message":
                self.find(payload["id"]).update(payload)
            elif name == "stream_token":
                self.find(payload["id"])["output"] += payload["token"]
            else:
                merged = self.html | payload["frontdesk"]["views"]["html"]
                self.html = {id: html for id, html in merged.items() if html}


def test_text_that_grows_is_sent_as_its_new_part_alone():
    events = changes([node("answer", "It is")], [node("answer", "It is paid.")])

    assert list(events) == [("stream_token", {"id": "answer", "token": " paid."})]


def test_nothing_is_sent_when_nothing_has_changed():
    def picture():
        return [node("run", children=[node("step", "a", html="<p>b</p>")])]

    assert list(changes(picture(), picture())) == []


@st.composite
def replies(draw):
    def some(ids, deeper):
        chosen = draw(st.lists(st.sampled_from(ids), unique=True))
        return [
            node(
                id,
                draw(st.sampled_from(["", "a", "ab", "b"])),
                some([id + "1", id + "2"], False) if deeper else (),
                draw(st.sampled_from(["", "x", "y"])),
                end=draw(st.booleans()),
            )
            for id in chosen
        ]

    return [node("run", children=some(["p", "q", "r"], True))]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(replies(), min_size=1, max_size=4))
def test_a_page_that_followed_every_change_shows_what_a_fresh_one_would(pictures):
    page, before = ChainlitsPage(), []
    for picture in pictures:
        page.apply(changes(before, picture))
        before = picture

    views, resumed = (payload for _, payload in replace_all("thread", before))
    assert page.steps == resumed["steps"]
    assert page.html == views["frontdesk"]["views"]["html"]
