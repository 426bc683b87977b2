"""The difference between two sets of scores on the same cases."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import NamedTuple

from pytest_indiceval.records import Json
from pytest_indiceval.stats.intervals import (
    ALPHA,
    TOLERANCE,
    Bounds,
    Interval,
    Sample,
    Z,
    cluster_totals,
    newcombe_paired,
    sample,
)
from pytest_indiceval.stats.significance import holm, mcnemar, sign_flip, smallest_p

POWER = 0.8
_Z_POWER = NormalDist().inv_cdf(POWER)

# The cluster, the first score and the second.
Pair = tuple[Hashable, float, float]


class Difference(NamedTuple):
    """First minus second."""

    first: float
    second: float
    interval: Interval
    p: float
    method: str
    n: int
    clusters: int
    changed_clusters: int
    gaps: Sample

    def detectable(self, alpha: float = ALPHA) -> float | None:
        """The smallest gap that a test at `alpha` finds 4 times in 5; None if it can find none.

        The gap is taken in its hardest form: whole clusters turning from best to worst, on top
        of the disagreement already seen.
        """
        if smallest_p(self.clusters) > alpha:
            return None
        span = self.gaps.bounds[1]
        noise = self.gaps.variance / span**2
        root = math.sqrt(self.gaps.clusters)
        z = NormalDist().inv_cdf(1 - alpha / 2)
        too_small, enough = 0.0, 1.0
        for _ in range(20):
            gap = (too_small + enough) / 2
            square = (1 - gap) * noise + gap
            needed = z * math.sqrt(square) + _Z_POWER * math.sqrt(square - gap * gap) + 1 / root
            too_small, enough = (too_small, gap) if gap * root >= needed else (gap, enough)
        return enough * span

    def to_json(self, p_adjusted: float, family_size: int) -> Json:
        return {
            "difference": self.interval.value,
            "low": self.interval.low,
            "high": self.interval.high,
            "p": self.p,
            "p_adjusted": p_adjusted,
            "significant": p_adjusted <= ALPHA,
            "detectable": self.detectable(ALPHA / family_size),
            "n": self.n,
            "clusters": self.clusters,
            "method": self.method,
        }


def difference(pairs: Sequence[Pair], bounds: Bounds = (0.0, 1.0), seed: int = 42) -> Difference:
    """Test at least one pair."""
    clusters, firsts, seconds = zip(*pairs, strict=True)
    gaps = [first - second for _, first, second in pairs]
    span = bounds[1] - bounds[0]
    spread = sample(gaps, clusters, (-span, span))
    totals = cluster_totals(gaps, clusters).values()
    n = len(pairs)
    if len(totals) == n and bounds == (0, 1) and {*firsts, *seconds} <= {0, 1}:
        cells = Counter(zip(firsts, seconds, strict=True))
        method, p = "mcnemar", mcnemar(cells[1, 0], cells[0, 1])
        interval = newcombe_paired(cells[1, 1], cells[1, 0], cells[0, 1], cells[0, 0])
    else:
        method, p = "sign_flip", sign_flip(totals, seed)
        interval = spread.interval()
    return Difference(
        first=math.fsum(firsts) / n,
        second=math.fsum(seconds) / n,
        interval=_agreeing_with_test(interval._replace(value=spread.mean), p),
        p=p,
        method=method,
        n=n,
        clusters=len(totals),
        changed_clusters=sum(abs(total) > TOLERANCE for total in totals),
        gaps=spread,
    )


def _agreeing_with_test(interval: Interval, p: float) -> Interval:
    """A small, steady gap can be significant while the cautious interval still spans zero.

    The end that crosses zero is then the one that the test implies.
    """
    if p >= ALPHA or not interval.low <= 0 <= interval.high:
        return interval
    end = interval.value * (1 + Z / NormalDist().inv_cdf(max(p, 1e-300) / 2))
    return interval._replace(low=end) if interval.value > 0 else interval._replace(high=end)


def corrected(family: Sequence[Difference]) -> list[Json]:
    """Each difference as JSON, with Holm's correction for the whole family."""
    adjusted = holm([each.p for each in family])
    return [each.to_json(p, len(family)) for each, p in zip(family, adjusted, strict=True)]
