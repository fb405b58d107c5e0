"""The leaderboard, now or at a past moment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session, aliased

from rymd.ladder import elo
from rymd.ladder.models import RANKED, UNLISTED, Account, Bot, Match, Seat, StatusChange, Version
from rymd.ladder.paging import DEFAULT_LIMIT, Page, Query
from rymd.ladder.replays import sequence_at

STANDINGS_ORDER = (Bot.tier.desc(), Bot.elo.desc(), Bot.id.desc())

# Two plain ranges of the index, which count several times faster than one comparison of pairs.
_COUNT = select(func.count()).where(Bot.tier == RANKED)
_RANK = select(
    _COUNT.where(Bot.elo > bindparam("elo")).scalar_subquery()
    + _COUNT.where(Bot.elo == bindparam("elo"), Bot.id > bindparam("id")).scalar_subquery()
    + 1
)


class Standing(NamedTuple):
    rank: int | None
    bot: str
    owner: str | None
    status: str
    elo: float
    margin: float | None
    games: int
    wins: int
    provisional: bool
    bot_id: int


def leaderboard(
    session: Session, limit: int | None = DEFAULT_LIMIT, offset: int = 0
) -> Page[Standing]:
    """Ranked bots by Elo, then the others. The cursor is the number of rows before."""
    query = _bots(Bot.status, Bot.elo, Bot.n, Bot.variance, Bot.games, Bot.wins)
    query = (
        query.where(Bot.tier > UNLISTED).order_by(*STANDINGS_ORDER).offset(min(offset, 2**31 - 1))
    )
    rows = session.execute(query.limit(limit and limit + 1))
    return _page(
        [_standing(place, *row) for place, row in enumerate(rows, offset + 1)], limit, offset
    )


def leaderboard_at(
    session: Session, moment: float, limit: int | None = DEFAULT_LIMIT, offset: int = 0
) -> Page[Standing]:
    status = select(StatusChange.status).where(
        StatusChange.bot_id == Bot.id, StatusChange.at <= moment
    )
    reset = select(func.max(Version.reset_at)).where(
        Version.bot_id == Bot.id, Version.reset_at <= moment
    )
    earlier = aliased(Seat)
    last_rated = select(earlier.match_id).where(
        earlier.bot_id == Bot.id,
        earlier.sequence <= sequence_at(session, moment),
        earlier.n.is_not(None),
    )
    last_match = last_rated.order_by(earlier.sequence.desc()).limit(1).correlate(Bot)
    query = (
        _bots(
            status.order_by(StatusChange.at.desc(), StatusChange.id.desc())
            .limit(1)
            .scalar_subquery(),
            reset.scalar_subquery(),
            Match.finished_at,
            *(Seat.elo_after, Seat.n, Seat.variance_after, Seat.games_after, Seat.wins_after),
        )
        .outerjoin(Match, Match.id == last_match.scalar_subquery())
        .outerjoin(Seat, (Seat.match_id == Match.id) & (Seat.bot_id == Bot.id))
    )
    then = [_as_it_stood(*row) for row in session.execute(query)]
    listed = [row for row in then if row.status not in (None, "retired", "banned")]
    listed.sort(key=lambda row: (row.rank is not None, row.elo, row.bot_id), reverse=True)
    ranked = [row._replace(rank=row.rank and place) for place, row in enumerate(listed, 1)]
    return _page(ranked[offset:], limit, offset)


def ranks_of(session: Session, bots: Sequence[Bot]) -> dict[int, int]:
    """The rank of each of these bots that holds one, by its id."""
    ranked = [bot for bot in bots if bot.status == "active" and not bot.provisional]
    if not ranked:
        return {}
    if len(ranked) == 1:
        [bot] = ranked
        return {bot.id: session.scalars(_RANK, {"elo": bot.elo, "id": bot.id}).one()}
    rank = func.row_number().over(order_by=STANDINGS_ORDER).label("rank")
    everyone = select(Bot.id, rank).where(Bot.tier == RANKED).subquery()
    wanted = select(everyone).where(everyone.c.id.in_([bot.id for bot in ranked]))
    return dict(session.execute(wanted).all())


def _bots(*columns: Any) -> Query:
    query: Query = select(Bot.id, Bot.name, Account.name, *columns)
    return query.select_from(Bot).outerjoin(Account)


def _standing(
    place: int,
    bot_id: int,
    name: str,
    owner: str | None,
    status: str,
    rating: float,
    n: int,
    variance: float,
    games: int,
    wins: int,
) -> Standing:
    provisional = n < elo.PROVISIONAL_MATCHES
    rank = place if status == "active" and not provisional else None
    margin = elo.margin(variance) if games else None
    return Standing(rank, name, owner, status, rating, margin, games, wins, provisional, bot_id)


def _as_it_stood(
    bot_id: int,
    name: str,
    owner: str | None,
    status: str,
    reset_at: float | None,
    played_at: float | None,
    *ledger: Any,
) -> Standing:
    if played_at is None:
        return _standing(1, bot_id, name, owner, status, *elo.Rating(), 0, 0)
    rating, n, variance, games, wins = ledger
    if reset_at is not None and reset_at > played_at:
        n, variance = -1, elo.variance_after_reset(variance)
    return _standing(1, bot_id, name, owner, status, rating, n + 1, variance, games, wins)


def _page(rows: list[Standing], limit: int | None, offset: int) -> Page[Standing]:
    more = limit is not None and len(rows) > limit
    return Page(rows[:limit], offset + (limit or 0) if more else None)
