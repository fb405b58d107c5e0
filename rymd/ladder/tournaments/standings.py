"""Points and standings. Pure. An entrant is its seed: 0 had the best Elo at the start."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rymd.ladder import elo

POINT = 12
"""Points are counted in twelfths, which are whole at any table, so that equal sums tie."""


class Table(NamedTuple):
    round: int
    seeds: Sequence[int]
    twelfths: Sequence[int]
    vp: Sequence[int]
    games: int


@dataclass(slots=True)
class Tally:
    seed: int
    twelfths: int = 0
    vp: int = 0
    games: int = 0
    round: int = 0
    """The latest round in which it has a seat, with its totals there."""
    round_twelfths: int = 0
    round_vp: int = 0


def twelfths_of(places: Sequence[int]) -> list[int]:
    """For each seat, the share of its opponents that it beat."""
    beaten = (sum(elo.result(mine, theirs) for theirs in places) - 0.5 for mine in places)
    return [round(POINT * count / (len(places) - 1)) for count in beaten]


def standings(field: int, tables: Iterable[Table], knockout: bool = False) -> list[Tally]:
    """Best first. The tables come in order of rounds."""
    tallies = [Tally(seed) for seed in range(field)]
    for table in tables:
        for seed, twelfths, vp in zip(table.seeds, table.twelfths, table.vp, strict=True):
            tally = tallies[seed]
            tally.twelfths += twelfths
            tally.vp += vp
            tally.games += table.games
            tally.round, tally.round_twelfths, tally.round_vp = table.round, twelfths, vp
    if not knockout:
        return sorted(tallies, key=lambda t: (-t.twelfths / (t.games or 1), -t.vp, t.seed))
    for tally in tallies:
        # No seat yet means a bye through the first round.
        tally.round = tally.round or 2
    # That round's VP, since a bye would otherwise lose nearly every tie.
    return sorted(tallies, key=lambda t: (-t.round, -t.round_twelfths, -t.round_vp, t.seed))


def better_half(table: Table) -> list[int]:
    """The seeds that go on from a knockout table, best first."""
    rows = zip(table.twelfths, table.vp, table.seeds, strict=True)
    best = sorted(rows, key=lambda row: (-row[0], -row[1], row[2]))
    return [seed for _, _, seed in best[: (len(best) + 1) // 2]]
