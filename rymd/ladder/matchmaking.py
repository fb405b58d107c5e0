"""Who plays whom on the ladder, and when. Pure."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

EARLY = 0.5
"""A bot may be seated this share of the interval before it is due, to fill another's table."""
_SAMPLE = 24
_NEAR_BLUR = 50.0
_LONGEST_WAIT_FOR_NEW_FACES = 3.0


@dataclass(eq=False, slots=True)
class Candidate:
    id: int
    owner: int | None
    """None for a house bot."""
    elo: float
    due: bool = True
    slots: int = 1
    """How many more tables it may join now."""
    provisional: bool = False
    last_match: int | None = None
    rested: float = math.inf
    """Seconds since its last match ended."""


def next_due(due_at: float, now: float, gap: float, rng: Random) -> float:
    """One gap after it was due, on average. The jitter keeps a table from falling due together."""
    start = min(max(due_at, now - gap * EARLY), now + gap * EARLY)
    return start + gap * rng.uniform(0.5, 1.5)


def draw_tables(
    candidates: Sequence[Candidate],
    house: Sequence[Candidate],
    size: int,
    most: int,
    rng: Random,
    playing: Collection[int] = (),
    interval: float = 0.0,
) -> list[list[Candidate]]:
    """Up to `most` tables in seat order, each around a bot that is due. Uses up `slots`.

    Candidates come most overdue first. `house` fills what they cannot, and `playing` is the
    ids of the owned bots now in ladder matches.
    """
    pool = [candidate for candidate in candidates if candidate.slots > 0]
    anchors = deque(candidate for candidate in pool if candidate.due)
    longest_wait = min(_LONGEST_WAIT_FOR_NEW_FACES, interval * EARLY or math.inf)
    patience = rng.uniform(0, longest_wait)
    tables: list[list[Candidate]] = []
    while anchors and len(tables) < most:
        anchor = anchors.popleft()
        if anchor.slots <= 0:
            continue
        near = rng.random() < 0.5
        table = [anchor]
        for source in (pool, house):
            _fill(table, source, size, near, rng)
        if len(table) < size or _is_rerun(table, playing, patience):
            continue
        for member in table:
            member.slots -= 1
            if member.slots == 0 and member in pool:
                pool.remove(member)
        anchors.append(anchor)
        rng.shuffle(table)
        tables.append(table)
    return tables


def _fill(
    table: list[Candidate], source: Sequence[Candidate], size: int, near: bool, rng: Random
) -> None:
    if len(table) == size:
        return
    sample = rng.sample(source, min(_SAMPLE, len(source)))
    if near:
        sample.sort(key=lambda other: abs(other.elo - table[0].elo) + rng.random() * _NEAR_BLUR)
    for other in sample:
        if not any(_same_owner(other, seated) for seated in table):
            table.append(other)
            if len(table) == size:
                return


def _same_owner(one: Candidate, other: Candidate) -> bool:
    return one.id == other.id or (one.owner is not None and one.owner == other.owner)


def _is_rerun(table: Sequence[Candidate], playing: Collection[int], patience: float) -> bool:
    """Bots that come free together would stay together, unless they wait a little for others."""
    owned = [member for member in table if member.owner is not None]
    return (
        len({member.last_match for member in owned}) == 1
        and all(member.rested < patience and not member.provisional for member in owned)
        and len(playing) > sum(member.id in playing for member in owned)
    )
