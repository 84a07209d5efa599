import asyncio

from chat_app.desk.conversations import text_streams
from chat_app.desk.conversations.text_streams import TextStreams


class Watcher:
    def __init__(self):
        self.streams = TextStreams(self.look)
        self.seen = asyncio.Queue()

    def look(self):
        self.seen.put_nowait(self.streams.text(None))

    def write(self, text):
        self.streams.update(None, lambda: text)

    async def next(self):
        return await asyncio.wait_for(self.seen.get(), 30)


async def test_words_that_come_together_are_one_batch_and_the_last_is_never_left_out():
    watcher = Watcher()
    watcher.write("One")
    assert await watcher.next() == "One"
    for text in ("One two", "One two three", "One two three four"):
        watcher.write(text)
    assert await watcher.next() == "One two three four"
    assert watcher.seen.empty()


async def test_on_a_busy_process_the_first_words_and_a_retraction_do_not_wait_for_a_batch(monkeypatch):
    monkeypatch.setattr(text_streams, "_LONGEST_SECONDS", 3600)
    watcher = Watcher()
    watcher.streams.share_with(10**6)
    watcher.write("")  # A guardrail holds the first sentence back.
    assert await watcher.next() == ""
    watcher.write("One.")
    assert await watcher.next() == "One."
    watcher.write("One. Two.")
    watcher.streams.update(None, None)
    assert await watcher.next() == ""


async def test_nothing_is_announced_after_the_turn_ends():
    watcher = Watcher()
    watcher.write("One")
    watcher.streams.close()
    await asyncio.sleep(0.01)
    assert watcher.seen.empty()
