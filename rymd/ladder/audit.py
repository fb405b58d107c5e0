"""Proves the stored ladder: every match from its seed and moves, every rating from 1500."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rymd.errors import ReplayError
from rymd.game.replay import assemble_replay, verify_replay
from rymd.ladder import elo
from rymd.ladder.database import ladder_row
from rymd.ladder.models import Bot, Match, Seat, StoredCardSet, StoredReplay, Version
from rymd.ladder.replays import unpack_record

_BATCH = 200
_MOST_SHOWN = 50


@dataclass
class AuditReport:
    matches: int = 0
    bots: int = 0
    differences: int = 0
    first_differences: list[str] = field(default_factory=list)

    def differ(self, message: str) -> None:
        self.differences += 1
        if self.differences <= _MOST_SHOWN:
            self.first_differences.append(message)

    def compare(self, where: str, stored: Any, **recomputed: float | None) -> None:
        for name, right in recomputed.items():
            found = getattr(stored, name)
            # Another machine's pow() may differ in the last bit, and no more.
            if found != right and (
                found is None or right is None or not math.isclose(found, right, rel_tol=1e-12)
            ):
                self.differ(f"{where}: {name} is {found}, but should be {right}")


@dataclass
class _Career:
    rating: elo.Rating = field(default_factory=elo.Rating)
    games: int = 0
    wins: int = 0
    resets: set[int] = field(default_factory=set)
    """After how many games a new version set n to 0."""

    def current(self) -> elo.Rating:
        if self.games not in self.resets:
            return self.rating
        return elo.Rating(self.rating.elo, 0, elo.variance_after_reset(self.rating.variance))


def audit_ladder(session: Session, progress: Callable[[int, int], None]) -> AuditReport:
    """Audits the ladder as it stands at the start, in short reads, so it can go on playing."""
    report, careers = AuditReport(), defaultdict[int, _Career](_Career)
    session.rollback()
    if session.get_bind().dialect.name == "postgresql":
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
    last = ladder_row(session).sequence
    bots = session.execute(
        select(Bot.id, Bot.name, Bot.elo, Bot.n, Bot.variance, Bot.games, Bot.wins)
    ).all()
    resets = select(Version.bot_id, Version.reset_after_games)
    for bot_id, games in session.execute(resets.where(Version.reset_after_games.is_not(None))):
        careers[bot_id].resets.add(games or 0)
    finished = session.scalars(select(func.count()).where(Match.status == "finished")).one()
    if finished != last:
        report.differ(f"{finished} matches are finished, but the ledger has {last}")
    for done in range(0, last, _BATCH):
        session.rollback()
        _audit_batch(session, done + 1, min(done + _BATCH, last), careers, report)
        progress(min(done + _BATCH, last), last)
    for bot in bots:
        career = careers[bot.id]
        rating = career.current()._asdict()
        report.compare(f"bot {bot.name}", bot, **rating, games=career.games, wins=career.wins)
    report.bots = len(bots)
    return report


def _audit_batch(
    session: Session, first: int, last: int, careers: dict[int, _Career], report: AuditReport
) -> None:
    rows = session.execute(
        select(Match.id, Match.sequence, Match.rated, StoredReplay.record, StoredReplay.card_set_id)
        .outerjoin(StoredReplay)
        .where(Match.sequence.between(first, last))
        .order_by(Match.sequence)
    ).all()
    seats = defaultdict(list)
    seated = select(Seat.__table__).where(Seat.match_id.in_([row.id for row in rows]))
    for seat in session.execute(seated.order_by(Seat.match_id, Seat.number)):
        seats[seat.match_id].append(seat)
    card_sets = dict(session.execute(select(StoredCardSet.id, StoredCardSet.document)).all())
    session.rollback()
    for missing in sorted(set(range(first, last + 1)) - {row.sequence for row in rows}):
        report.differ(f"no match has place {missing} in the ledger")
    for match in rows:
        report.matches += 1
        table = seats[match.id]
        try:
            record = unpack_record(match.record)
            verify_replay(assemble_replay(record, card_sets[match.card_set_id], [{}] * len(table)))
        except ReplayError as error:
            report.differ(f"match {match.id}: {error}")
        except (zlib.error, ValueError, TypeError, KeyError):
            report.differ(f"match {match.id}: its replay is missing or unreadable")
        else:
            _audit_seats(match, table, record["result"], careers, report)


def _audit_seats(
    match: Any,
    table: Sequence[Any],
    results: Sequence[dict[str, Any]],
    careers: dict[int, _Career],
    report: AuditReport,
) -> None:
    before = [careers[seat.bot_id].current() for seat in table]
    after = elo.rate(before, [result["place"] for result in results])
    for seat, result, old, new in zip(table, results, before, after, strict=True):
        where = f"match {match.id}, seat {seat.number}"
        outcome = {key: result[key] for key in ("score", "place", "forfeit")}
        report.compare(where, seat, sequence=match.sequence, **outcome)
        if not match.rated:
            report.compare(where, seat, n=None, elo_before=None, elo_after=None)
            continue
        career = careers[seat.bot_id]
        career.rating, career.games = new, career.games + 1
        career.wins += elo.is_win(result["place"], result["forfeit"])
        report.compare(where, seat, n=old.n, elo_before=old.elo, elo_after=new.elo)
        report.compare(where, seat, variance_after=new.variance)
        report.compare(where, seat, games_after=career.games, wins_after=career.wins)
