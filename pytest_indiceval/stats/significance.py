"""Two-sided tests on paired differences, and the correction for making several."""

import math
from collections.abc import Iterable, Sequence

from pytest_indiceval.stats.intervals import TOLERANCE

DRAWS = 19_999
# Halves, quarters, tenths and their means over a few repeats are all whole multiples of 1 / _GRID.
_GRID = 2**6 * 3**3 * 5**3 * 7
# Limits on exact counting, which keep a test to milliseconds.
_MOST_BIT_OPERATIONS = 500_000_000
_MOST_ENUMERATED = 12
_MOST_SUMMED = 500
# From this many effective clusters the flipped total is as good as normal.
_NORMAL_FROM = 200


def mcnemar(first_only: int, second_only: int) -> float:
    """Exact McNemar: the p of so uneven a split among the pairs that disagree."""
    n, fewer = first_only + second_only, min(first_only, second_only)
    if n <= _MOST_SUMMED:
        tail = sum(math.comb(n, k) for k in range(fewer + 1)) / 2**n
    else:
        from scipy.special import bdtr

        tail = bdtr(fewer, n, 0.5)
    return min(1.0, 2 * float(tail))


def sign_flip(totals: Iterable[float], seed: int) -> float:
    """The p of so large a sum if each cluster's total difference could have had either sign."""
    changed = [total for total in totals if abs(total) > TOLERANCE]
    observed = abs(math.fsum(changed))
    if observed <= TOLERANCE:
        return 1.0
    sizes = sorted(map(abs, changed))
    if sizes[-1] - sizes[0] <= TOLERANCE:
        gains = sum(total > 0 for total in changed)
        return mcnemar(gains, len(changed) - gains)
    step = _common_step(sizes)
    if step and sum(sizes) / step * len(sizes) ** 2 <= _MOST_BIT_OPERATIONS:
        return _counted([round(size / step) for size in sizes], round(observed / step))
    if len(sizes) <= _MOST_ENUMERATED:
        return _enumerated(sizes, observed)
    variance = math.fsum(size**2 for size in sizes)
    if variance**2 / math.fsum(size**4 for size in sizes) >= _NORMAL_FROM:
        # Flipped totals lie two steps apart, so one step is the continuity correction.
        return min(1.0, math.erfc((observed - step) / math.sqrt(2 * variance)))
    return _drawn(sizes, observed, seed)


def _common_step(sizes: Sequence[float]) -> float:
    """The largest step of which every size is a multiple, or 0."""
    scaled = [size * _GRID for size in set(sizes)]
    if any(abs(each - round(each)) > 1e-5 for each in scaled):
        return 0.0
    return math.gcd(*map(round, scaled)) / _GRID


def _counted(steps: Sequence[int], observed: int) -> float:
    """Exact. Digit k of one big number counts the subsets of clusters whose steps add up to k."""
    digit_bits = len(steps) + 1
    subsets = 1
    for step in steps:
        subsets += subsets << (step * digit_bits)
    as_extreme = subsets >> ((sum(steps) + observed) // 2 * digit_bits)
    # A number modulo its base less one is the sum of its digits.
    return min(1.0, 2 * (as_extreme % ((1 << digit_bits) - 1)) / (1 << len(steps)))


def _enumerated(sizes: Sequence[float], observed: float) -> float:
    sums = [0.0]
    for size in sizes:
        sums = [total + signed for total in sums for signed in (size, -size)]
    return sum(abs(total) >= observed - TOLERANCE for total in sums) / len(sums)


def _drawn(sizes: Sequence[float], observed: float, seed: int) -> float:
    import numpy as np

    generator = np.random.default_rng(abs(seed))
    flipped = np.zeros(DRAWS)
    # One random byte flips eight clusters, by way of a table of their 256 possible sums.
    signs = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * 2.0 - 1
    for start in range(0, len(sizes), 8):
        eight = np.array(sizes[start : start + 8])
        sums = (signs[:, : len(eight)] * eight).sum(axis=1)
        flipped += sums[generator.integers(256, size=DRAWS, dtype=np.uint8)]
    return (int((np.abs(flipped) >= observed - TOLERANCE).sum()) + 1) / (DRAWS + 1)


def smallest_p(clusters: int) -> float:
    """The p when all of so many clusters move the same way."""
    return min(1.0, 2.0 ** (1 - clusters))


def holm(ps: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [1.0] * len(ps)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = max(highest, min(1.0, ps[index] * (len(ps) - rank)))
        adjusted[index] = highest
    return adjusted
