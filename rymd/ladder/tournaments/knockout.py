"""Knockout pairing. Pure."""

from collections.abc import Iterable, Sequence

from rymd.ladder.tournaments.seating import Round, spread
from rymd.ladder.tournaments.standings import Table, better_halves


def next_round(field: int, size: int, played: Sequence[Table]) -> Round:
    halves = zip(played, better_halves(played), strict=True)
    out = {seed for table, through in halves for seed in table.seeds if seed not in through}
    return _pair((seed for seed in range(field) if seed not in out), size)


def tables_by_round(field: int, size: int) -> list[int]:
    counts = []
    while field > size:
        tables = _pair(range(field), size)
        counts.append(len(tables))
        field -= sum(len(table) // 2 for table in tables)
    return [*counts, 1]


def _pair(still_in: Iterable[int], size: int) -> Round:
    """Seeded anew each round, so the best who remain meet last."""
    seeds = list(still_in)
    # Tables of 2 give all their byes at once, which leaves a power of two.
    byes = 2 ** (len(seeds) - 1).bit_length() - len(seeds) if size == 2 else 0
    return spread(seeds[byes:], size)
