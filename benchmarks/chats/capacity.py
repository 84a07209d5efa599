"""Estimates a server's capacity from noisy trials, by the Bayesian staircase of psychophysics (QUEST).

A trial's score is log(p95 / allowed), so it is held below 0. The model is

    score = steepness * (log(chats / capacity) + logistic noise)

which makes the capacity the load that is held in half of all trials. Only the band that a score falls in is
used. The outer bands are open, since far from the capacity waits follow no such line. The three unknowns have
flat priors on a grid of logarithms, so the interval widens by itself when trials disagree.
"""

import numpy as np

_EDGES = np.array([-np.inf, *np.log([0.5, 0.7, 1, 1.4, 2]), np.inf])
_FLUKES = 0.04
"""The share of trials that say nothing about the server, such as those in which the disk stalled."""
_CAPACITIES = np.geomspace(2, 4000, 1500)
_STEEPNESS = np.geomspace(0.7, 30, 12)[:, None, None]
_NOISE = np.geomspace(0.015, 0.2, 8)[:, None]
_QUANTILES = (0.5, 0.05, 0.95)


class Capacity:
    def __init__(self):
        self._weights = np.ones((len(_STEEPNESS), len(_NOISE), len(_CAPACITIES)))

    def add(self, chats, share_of_allowed, *, held):
        """`share_of_allowed` is p95 / allowed. A trial can fail with a good one, by losing answers."""
        if held or share_of_allowed >= 1:
            band = np.searchsorted(_EDGES[1:-1], np.log(max(share_of_allowed, 1e-9)), "right")
            low, high = _EDGES[band : band + 2]
        else:
            low, high = 0, np.inf

        def chance_below(score):
            return (1 + np.tanh((score / _STEEPNESS - np.log(chats / _CAPACITIES)) / _NOISE / 2)) / 2

        self._weights *= (1 - _FLUKES) * (chance_below(high) - chance_below(low)) + _FLUKES / len(_EDGES[1:])
        self._weights /= self._weights.sum()

    def estimate(self):
        """The median, and the ends of a 90% interval."""
        return _quantiles(_CAPACITIES, self._chances())

    def ratio_to(self, other):
        """The same, for this capacity over the other."""
        steps = np.arange(1 - len(_CAPACITIES), len(_CAPACITIES))
        ratios = (_CAPACITIES[1] / _CAPACITIES[0]) ** steps
        return _quantiles(ratios, np.convolve(self._chances(), other._chances()[::-1]))

    def _chances(self):
        return self._weights.sum(axis=(0, 1)) / self._weights.sum()


def _quantiles(values, chances):
    return tuple(map(float, values[np.searchsorted(np.cumsum(chances), _QUANTILES)]))
