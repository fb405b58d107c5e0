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
    """The latest round in which it has a seat, with its points there."""
    round_twelfths: int = 0


def twelfths_of(places: Sequence[int]) -> list[int]:
    """For each seat, the share of its opponents that it beat."""
    beaten = (sum(elo.result(mine, theirs) for theirs in places) - 0.5 for mine in places)
    return [round(POINT * count / (len(places) - 1)) for count in beaten]


def standings(field: int, tables: Iterable[Table], knockout: bool = False) -> list[Tally]:
    """Best first. The tables come in order of rounds."""
    tallies = [Tally(seed) for seed in range(field)]
    for table in tables:
        _count(table, [tallies[seed] for seed in table.seeds])
    if not knockout:
        return sorted(tallies, key=lambda t: (-t.twelfths / (t.games or 1), -t.vp, t.seed))
    for tally in tallies:
        # No seat yet means a bye through the first round.
        tally.round = tally.round or 2
    return sorted(tallies, key=_knockout_order)


def better_halves(tables: Iterable[Table]) -> list[list[int]]:
    """For each knockout table, the seeds that go on, best first. They come in order of rounds."""
    tallies: dict[int, Tally] = {}
    halves = []
    for table in tables:
        seated = [tallies.setdefault(seed, Tally(seed)) for seed in table.seeds]
        _count(table, seated)
        best = sorted(seated, key=_knockout_order)
        halves.append([tally.seed for tally in best[: (len(best) + 1) // 2]])
    return halves


def _count(table: Table, seated: Sequence[Tally]) -> None:
    for tally, twelfths, vp in zip(seated, table.twelfths, table.vp, strict=True):
        tally.twelfths += twelfths
        tally.vp += vp
        tally.games += table.games
        tally.round, tally.round_twelfths = table.round, twelfths


def _knockout_order(tally: Tally) -> tuple[float, ...]:
    # By the game, which is the order of total VP except that a bye costs no tie.
    return -tally.round, -tally.round_twelfths, -tally.vp / (tally.games or 1), tally.seed
