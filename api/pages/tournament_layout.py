"""A tournament's report, arranged for the eye. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from rymd.ladder import elo
from rymd.ladder.tournament_overview import Finish
from rymd.ladder.tournaments.reports import Report, RoundReport, TableReport
from rymd.ladder.tournaments.standings import POINT, Table, standings, twelfths_of

MOST_BRACKET_TABLES = 16


class Placing(NamedTuple):
    rank: int
    bot: str
    points: float
    games: int


def cross_table(matches: Iterable[Sequence[Finish]]) -> dict[tuple[str, str], float]:
    """For each pair that met, in how many matches the first placed higher. A tie is half."""
    ahead: dict[tuple[str, str], float] = defaultdict(float)
    for finishes in matches:
        for mine, theirs in permutations(finishes, 2):
            ahead[mine.bot, theirs.bot] += elo.result(mine.place, theirs.place)
    return dict(ahead)


def bracket(rounds: Sequence[RoundReport]) -> list[RoundReport]:
    """The rounds, with each table moved next to the one that its winner went on to.

    Where there is room, a bye is a table of one, so that each later table has its two sources.
    """
    arranged: list[RoundReport] = []
    onward: dict[str, int] = {}
    for round_ in reversed(rounds):
        tables = round_.tables
        if len(tables) + len(round_.byes) <= MOST_BRACKET_TABLES:
            tables = [TableReport([bot], [], [0], [0], 0, [bot]) for bot in round_.byes] + tables
        tables = sorted(tables, key=lambda one: onward.get(one.through[0], 0) if one.through else 0)
        onward = {bot: row for row, bot in enumerate(bot for t in tables for bot in t.bots)}
        arranged.insert(0, round_._replace(tables=tables))
    return arranged


def best_first(table: TableReport) -> list[tuple[str, float, int]]:
    """Name, points and VP. Those who go on come first, even out of a tie."""
    rows = zip(table.bots, table.points, table.vp, strict=True)
    return sorted(rows, key=lambda row: (row[0] not in table.through, -row[1], -row[2]))


def standings_after(report: Report, number: int) -> list[Placing]:
    """As they stood when that round ended, so that a projector gives no later round away."""
    seeds = {bot: seed for seed, bot in enumerate(report.entrants)}
    tables = [
        Table(
            round_.number,
            [seeds[bot] for bot in table.bots],
            [round(points * POINT) for points in table.points],
            table.vp,
            table.games,
        )
        for round_ in report.rounds[:number]
        for table in round_.tables
    ]
    tallies = standings(len(seeds), tables, report.tournament.format == "knockout")
    return [
        Placing(rank, report.entrants[tally.seed], tally.twelfths / POINT, tally.games)
        for rank, tally in enumerate(tallies, 1)
    ]


def leading_tables(
    round_: RoundReport, placings: Sequence[Placing], most: int
) -> list[TableReport]:
    """The tables of the best-placed bots, in the round's own order, which gives nothing away."""
    ranks = {placing.bot: placing.rank for placing in placings}
    leading = sorted(round_.tables, key=lambda table: min(map(ranks.__getitem__, table.bots)))
    return [table for table in round_.tables if table in leading[:most]]


def deciding_match(table: TableReport, finishes: Mapping[int, Sequence[Finish]]) -> int | None:
    """The match in which the table's winners took the lead for good."""
    totals = dict.fromkeys(table.bots, (0, 0))
    decider, leaders = None, None
    for match in filter(finishes.__contains__, table.matches):
        shares = twelfths_of([finish.place for finish in finishes[match]])
        for (bot, _, score), share in zip(finishes[match], shares, strict=True):
            totals[bot] = totals[bot][0] + share, totals[bot][1] + score
        ahead = set(sorted(totals, key=totals.__getitem__, reverse=True)[: len(table.through) or 1])
        if ahead != leaders:
            decider, leaders = match, ahead
    return decider
