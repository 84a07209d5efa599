"""The benchmark's estimate, on a simulated server whose capacity is known."""

import random

from benchmarks.chats.capacity import Capacity


def searched(truth, chance, drift=0.08):
    """Waits grow as a queue's do, and reach what is allowed at `truth`."""
    capacity, chats = Capacity(), truth * chance.uniform(0.6, 1.5)
    for _ in range(7):
        busy = 0.75 * chats / truth * chance.lognormvariate(0, drift)
        share = 0.25 / (1 - busy) if busy < 1 else float("inf")
        capacity.add(chats, share, held=share < 1)
        chats = min(max(capacity.estimate()[0], chats / 1.4), chats * 1.4)
    return capacity


def test_the_ratios_interval_is_narrow_and_nearly_always_holds_the_truth():
    chance = random.Random(1)
    intervals = [searched(90, chance).ratio_to(searched(30, chance))[1:] for _ in range(10)]
    assert sum(low < 3 < high and high / low < 1.7 for low, high in intervals) >= 8


def test_lost_answers_count_against_a_server_however_quick_the_rest_were():
    capacity = Capacity()
    for _ in range(3):
        capacity.add(50, 0.3, held=True)
        capacity.add(70, 0.3, held=False)
    assert 50 < capacity.estimate()[0] < 70
