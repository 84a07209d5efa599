"""A Bloom filter of the topics that a process listens to, which it sends with each poll for signals.

It takes about two bytes a topic, where their names would take fifty. It is ours since SQL must test its bits.
"""

from collections.abc import Collection
from zlib import crc32

_BYTES_A_TOPIC = 2
_SPARE_TOPICS = 256


def topic_hash(topic: str) -> int:
    return crc32(topic.encode(errors="replace")) >> 1  # To fit a signed integer.


class TopicFilter:
    """Passes every one of `topics`, about 1% of all others, and for a while those that were removed."""

    def __init__(self, topics: Collection[str]) -> None:
        """`topics` is the caller's own collection. Call `add` after each addition to it."""
        self._topics = topics
        self.additions = 0
        self._rebuild()

    def add(self, topic: str) -> None:
        self.additions += 1
        if self._room:
            self._room -= 1
            self._set(topic)
        else:
            self._rebuild()

    def bits(self) -> bytes:
        """A topic's two bits are at its hash modulo the number of bits, and modulo that number less one."""
        return bytes(self._bits)

    def _rebuild(self) -> None:
        self._room = len(self._topics) // 2 + _SPARE_TOPICS
        self._bits = bytearray(_BYTES_A_TOPIC * (len(self._topics) + self._room))
        for topic in self._topics:
            self._set(topic)

    def _set(self, topic: str) -> None:
        hashed, size = topic_hash(topic), 8 * len(self._bits)
        for bit in (hashed % size, hashed % (size - 1)):
            self._bits[bit >> 3] |= 1 << (bit & 7)
