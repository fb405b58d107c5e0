"""Elo for a table of 2 to 4, and how far a rating can be trusted. Pure. See docs/ratings.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

START_ELO = 1500.0
PROVISIONAL_MATCHES = 30
START_VARIANCE = 400.0**2
NEW_VERSION_VARIANCE = 150.0**2
_SLOPE = math.log(10) / 400


class Rating(NamedTuple):
    elo: float = START_ELO
    n: int = 0
    variance: float = START_VARIANCE


def k_factor(n: int) -> float:
    return max(4.0, 1800 / (n + 12))


def expected(mine: float, theirs: float) -> float:
    return 1 / (1 + math.pow(10, (theirs - mine) / 400))


def result(my_place: int, their_place: int) -> float:
    return 1.0 if my_place < their_place else 0.5 if my_place == their_place else 0.0


def is_win(place: int | None, forfeit: bool | None) -> bool:
    """First place, shared or not. Where all forfeit, nobody wins."""
    return place == 1 and not forfeit


def rate(ratings: Sequence[Rating], places: Sequence[int]) -> list[Rating]:
    """Each seat's rating after a match."""
    after = []
    spread = math.sqrt(math.fsum((one.elo - START_ELO) ** 2 for one in ratings) / len(ratings))
    for seat, mine in enumerate(ratings):
        others = [other for other in range(len(ratings)) if other != seat]
        chances = [expected(mine.elo, ratings[other].elo) for other in others]
        results = [result(places[seat], places[other]) for other in others]
        # fsum is exact, so an audit on another Python version gets the very same bits.
        surprise = math.fsum(r - c for r, c in zip(results, chances, strict=True)) / len(others)
        k = k_factor(mine.n)
        variance = _variance(mine, k, chances, spread)
        after.append(Rating(mine.elo + k * surprise, mine.n + 1, variance))
    return after


def margin(variance: float) -> float:
    """The half-width of a 95% interval."""
    return 1.96 * math.sqrt(variance)


def variance_after_reset(variance: float) -> float:
    """A new version may be better or worse than the one that earned the rating."""
    return max(variance, NEW_VERSION_VARIANCE)


def _variance(before: Rating, k: float, chances: Sequence[float], spread: float) -> float:
    """An update removes a share of the old error, and adds K times the match's luck and lag."""
    opponents = len(chances)
    evenness = math.fsum(chance * (1 - chance) for chance in chances) / opponents
    # Results against one table's opponents are correlated: they share the bot's own luck.
    luck = evenness * (opponents + 2) / (3 * opponents)
    # Ratings that have come far from the start have further to go, and opponents pass that on.
    # The form is fitted to the simulation in benchmarks/rating_error.py.
    lag = (1.5 + (k / 30) ** 2) * (spread / 400) ** 3 / opponents
    return (1 - k * _SLOPE * evenness) ** 2 * before.variance + k * k * (luck + lag)
