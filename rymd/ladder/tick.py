"""What the scheduler sets off every second. An idle tick is one read, and takes no lock."""

from sqlalchemy import BindParameter, bindparam, exists, select
from sqlalchemy.orm import Session

from rymd.ladder import health, leases, times
from rymd.ladder.database import locked
from rymd.ladder.matches import delete_old_void_matches
from rymd.ladder.models import Bot, Ladder, Match
from rymd.ladder.tournaments.lifecycle import start_next_due
from rymd.ladder.tournaments.models import Tournament
from rymd.ladder.tournaments.rounds import matches_ended
from rymd.ladder.versions import apply_due_resets
from rymd.settings import Settings

_STARTS_A_TICK = 10
_NOW: BindParameter[float] = bindparam("now")
_WHAT_IS_DUE = select(
    exists().where(Match.status == "running", Match.lease_until < _NOW).label("lease"),
    exists().where(Bot.reset_due_at <= _NOW).label("reset"),
    exists().where(Match.status == "queued").label("match"),
    exists().where(Bot.status == "offline", Bot.due_at <= _NOW).label("check"),
    exists().where(Bot.status == "active", Bot.due_at <= _NOW).label("bot"),
    exists().where(Tournament.status == "scheduled", Tournament.starts_at <= _NOW).label("start"),
    Ladder.paused,
)


def tick(session: Session, settings: Settings) -> bool:
    """Does what has fallen due, and says whether a match runner should look for work."""
    due = session.execute(_WHAT_IS_DUE, {"now": times.now()}).one()
    if due.lease or due.reset:
        with locked(session):
            matches_ended(session, leases.sweep(session))
            apply_due_resets(session)
    if due.start:
        _start_tournaments(session)
    if due.lease or due.reset or due.start:
        return True
    ladder_plays = settings.ladder_interval is not None and not due.paused
    return bool(due.match or due.check or (due.bot and ladder_plays))


def _start_tournaments(session: Session) -> None:
    """Each in a transaction of its own, so that others get the lock in between."""
    for _ in range(_STARTS_A_TICK):
        with locked(session):
            if not start_next_due(session):
                return


def tidy(session: Session) -> None:
    with locked(session):
        delete_old_void_matches(session)
        health.forget_dead_processes(session)
