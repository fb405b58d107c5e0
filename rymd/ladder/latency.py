"""Move times as a histogram of fixed size, so that totals never grow. Pure."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

# Four buckets to each doubling, from a quarter of a millisecond to about a minute.
BOUNDS = [0.00025 * 2 ** (step / 4) for step in range(73)]


def empty() -> list[int]:
    return [0] * (len(BOUNDS) + 1)


def add(counts: list[int], seconds: Iterable[float]) -> None:
    for value in seconds:
        counts[bisect_left(BOUNDS, value)] += 1


def percentile_ms(counts: Sequence[int], share: float) -> float | None:
    """The upper bound of the bucket that holds the percentile: at most 19% too high."""
    wanted, seen = share * sum(counts), 0
    for bucket, count in enumerate(counts):
        seen += count
        if count and seen >= wanted:
            return round(BOUNDS[min(bucket, len(BOUNDS) - 1)] * 1000, 2)
    return None
