"""A running match belongs to one attempt for as long as its worker renews the lease."""

import logging
from collections.abc import Collection, Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session, lazyload

from rymd.ladder import times
from rymd.ladder.database import count_up
from rymd.ladder.matches import void_match
from rymd.ladder.models import Match

log = logging.getLogger(__name__)

MOST_CRASHES = 5
Attempt = tuple[int, int]
"""A match's id and the number of one attempt at it."""


def live_matches(session: Session, attempts: Collection[Attempt]) -> dict[Attempt, Match]:
    """The matches of those attempts that are still the running one."""
    if not attempts:
        return {}
    query = select(Match).where(Match.id.in_([match_id for match_id, _ in attempts]))
    matches = session.scalars(query.options(lazyload(Match.seats)))
    running = {(match.id, match.attempt): match for match in matches if match.status == "running"}
    return {attempt: running[attempt] for attempt in attempts if attempt in running}


def renew(session: Session, attempts: Collection[Attempt], seconds: float) -> set[Attempt]:
    """Extends the leases, and returns the attempts that have lost theirs."""
    if not attempts:
        return set()
    running = session.execute(select(Match.id, Match.attempt).filter_by(status="running"))
    held = {(match_id, attempt) for match_id, attempt in running} & set(attempts)
    renewed = update(Match).where(Match.id.in_([match_id for match_id, _ in held]))
    session.execute(renewed.values(lease_until=times.now() + seconds))
    return set(attempts) - held


def hand_back(session: Session, attempts: Collection[Attempt]) -> None:
    for match in live_matches(session, attempts).values():
        _requeue(session, match)


def report_crashes(session: Session, attempts: Collection[Attempt]) -> list[Match]:
    """Requeues matches that broke in their worker. Returns those that are now void."""
    return _crashed(session, live_matches(session, attempts).values())


def sweep(session: Session) -> list[Match]:
    """Requeues the matches of dead workers. Returns those that are now void."""
    expired = select(Match).where(Match.status == "running", Match.lease_until < times.now())
    return _crashed(session, session.scalars(expired).all())


def _crashed(session: Session, matches: Iterable[Match]) -> list[Match]:
    voided = []
    for match in matches:
        log.warning("match=%d attempt=%d was cut off", match.id, match.attempt)
        match.crashes += 1
        if match.crashes < MOST_CRASHES:
            _requeue(session, match)
        else:
            void_match(session, match, f"Its worker failed {MOST_CRASHES} times while playing it.")
            voided.append(match)
    return voided


def _requeue(session: Session, match: Match) -> None:
    match.status, match.lease_until = "queued", None
    count_up(session, {"restarts": 1})
