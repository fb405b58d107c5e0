"""What the tournament pages show beyond a report: the schedule, and results match by match."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from rymd.ladder.models import Bot, Match, Seat
from rymd.ladder.paging import Page, newest_first
from rymd.ladder.tournaments.models import Tournament


class Finish(NamedTuple):
    bot: str
    place: int
    score: int


def soonest(session: Session, status: str, limit: int) -> Sequence[Tournament]:
    query = select(Tournament).filter_by(status=status).order_by(Tournament.starts_at)
    return session.scalars(query.limit(limit)).all()


def past_tournaments(session: Session, limit: int, cursor: int | None) -> Page[Tournament]:
    over = select(Tournament).where(Tournament.status.not_in(("scheduled", "running")))
    return newest_first(session, over, Tournament.id, limit, cursor)


def finishes_in(
    session: Session, tournament: Tournament, bots: Collection[str]
) -> dict[int, list[Finish]]:
    """How those bots did in each of the tournament's finished matches, by its id."""
    # A finished match alone has places. Asking for its status would lure SQLite to that index.
    matches = select(Match.id).where(Match.tournament_id == tournament.id)
    query = select(Seat.match_id, Bot.name, Seat.place, Seat.score).join(Bot)
    finishes = defaultdict(list)
    for match_id, bot, place, score in session.execute(query.where(Seat.match_id.in_(matches))):
        if place is not None and score is not None and bot in bots:
            finishes[match_id].append(Finish(bot, place, score))
    return dict(finishes)
