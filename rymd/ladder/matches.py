"""Making, finding and voiding matches."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, exists, insert, or_, select
from sqlalchemy.orm import Session

from rymd.ladder import times
from rymd.ladder.database import count_up
from rymd.ladder.errors import NotFound
from rymd.ladder.models import UNFINISHED, Bot, Match, Seat
from rymd.ladder.paging import DEFAULT_LIMIT, Page, newest_first, parse_id
from rymd.text import printable

KINDS = ("ladder", "challenge", "tournament")
STATUSES = (*UNFINISHED, "finished", "void")
KEEP_VOID_SECONDS = 7 * times.DAY


def add_matches(session: Session, tables: Sequence[Sequence[int]], **columns: Any) -> list[int]:
    """One match for each list of bot ids, in seat order. Returns their ids."""
    if not tables:
        return []
    row = {"status": "queued", "created_at": times.now(), **columns}
    # The rows are all alike, so it does not matter in which order their ids come back.
    ids = sorted(session.scalars(insert(Match).returning(Match.id), [row] * len(tables)))
    seats = [
        {"match_id": match_id, "number": number, "bot_id": bot_id}
        for match_id, table in zip(ids, tables, strict=True)
        for number, bot_id in enumerate(table)
    ]
    session.execute(insert(Seat), seats)
    return ids


def void_match(session: Session, match: Match, reason: str) -> None:
    """Ends a match with no result. The reason is public."""
    match.status, match.reason = "void", reason
    match.finished_at, match.lease_until = times.now(), None
    count_up(session, {f"matches:{match.kind}:void": 1})


def delete_old_void_matches(session: Session) -> None:
    old = select(Match.id).where(
        Match.status == "void",
        Match.tournament_id.is_(None),
        Match.finished_at + KEEP_VOID_SECONDS < times.now(),
    )
    if ids := session.scalars(old.order_by(Match.id).limit(5000)).all():
        session.execute(delete(Seat).where(Seat.match_id.in_(ids)))
        session.execute(delete(Match).where(Match.id.in_(ids)))


def find_match(session: Session, public_id: str) -> Match:
    key = parse_id(public_id, big=True)
    match = session.get(Match, key) if key else None
    if match is None:
        raise NotFound(f"There is no match {printable(public_id, 40)}.")
    return match


def list_matches(
    session: Session,
    *,
    bot: Bot | None = None,
    status: str | None = None,
    tournament_id: int | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: int | None = None,
) -> Page[Match]:
    query = select(Match)
    if status:
        query = query.where(Match.status == status)
    if tournament_id is not None:
        query = query.where(Match.tournament_id == tournament_id)
    if bot is None:
        return newest_first(session, query, Match.id, limit, cursor)
    public = or_(Match.kind != "ladder", Match.status.not_in(UNFINISHED))
    if tournament_id is not None or status not in (None, "finished"):
        # Such matches are few, while the bot's history may be long.
        seated = exists().where(Seat.match_id == Match.id, Seat.bot_id + 0 == bot.id)
        return newest_first(session, query.where(seated, public), Match.id, limit, cursor)
    query = query.join(Seat).where(Seat.bot_id == bot.id, public)
    return newest_first(session, query, Seat.match_id, limit, cursor)
