"""A worker's one transaction: it hands in all that has happened, and takes new work."""

from collections.abc import Collection
from dataclasses import dataclass, field
from random import Random
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from rymd.ladder import health, leases, quotas, times
from rymd.ladder.bots import passed_check
from rymd.ladder.claims import Claim, Contact, claim_matches
from rymd.ladder.database import locked
from rymd.ladder.faults import store_faults
from rymd.ladder.leases import Attempt
from rymd.ladder.matches import void_match
from rymd.ladder.models import Bot, StoredFault
from rymd.ladder.results import Played, record_results
from rymd.ladder.statuses import check_again_later, go_offline
from rymd.ladder.tournaments.rounds import matches_ended
from rymd.ladder.versions import note_greeting
from rymd.referee.faults import Fault
from rymd.settings import Settings


@dataclass
class Greeted:
    contact: Contact
    label: str | None


@dataclass
class NoShow:
    """Greetings that failed before a match."""

    claim: Claim
    failures: list[tuple[Contact, Fault]]


@dataclass
class Checked:
    """A background check of an offline bot. It passed if there is no problem."""

    contact: Contact
    label: str | None = None
    problem: str | None = None


@dataclass
class News:
    greeted: list[Greeted] = field(default_factory=list)
    no_shows: list[NoShow] = field(default_factory=list)
    played: list[Played] = field(default_factory=list)
    handed_back: list[Attempt] = field(default_factory=list)
    crashed: list[Attempt] = field(default_factory=list)
    checked: list[Checked] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass
class Wants:
    matches: int = 0
    checks: int = 0
    renew: Collection[Attempt] = ()
    heartbeat: dict[str, Any] | None = None


@dataclass
class Orders:
    versions: list[int]
    """For each greeting in the news, the version that answered it."""
    lost: set[Attempt]
    claims: list[Claim]
    checks: list[Contact]


def exchange(
    session: Session, settings: Settings, worker: str, card_set_id: int, news: News, wants: Wants
) -> Orders:
    """Safe to repeat after a failure: an attempt that has ended is not ended again."""
    with locked(session):
        bots = _unmoved_bots(session, [report.contact for report in news.greeted])
        versions = [_greeted(session, bots, report) for report in news.greeted]
        for no_show in news.no_shows:
            _no_show(session, no_show)
        ended = record_results(session, news.played, card_set_id)
        leases.hand_back(session, news.handed_back)
        matches_ended(session, ended + leases.report_crashes(session, news.crashed))
        _checked(session, news.checked)
        lost = leases.renew(session, wants.renew, settings.lease_seconds)
        if wants.heartbeat is not None:
            health.heartbeat(session, worker, "worker", wants.heartbeat)
            # Ticks sweep too, but they stop with the scheduler or the broker.
            matches_ended(session, leases.sweep(session))
        return Orders(
            versions,
            lost,
            claim_matches(session, settings, wants.matches, Random()),
            _claim_checks(session, settings, wants.checks),
        )


def _unmoved_bots(session: Session, contacts: Collection[Contact]) -> dict[tuple[int, Any], Bot]:
    """By id and URL, since news of an address that a bot has left says nothing about it."""
    if not contacts:
        return {}
    bots = session.scalars(select(Bot).where(Bot.id.in_({c.bot_id for c in contacts})))
    return {(bot.id, bot.url): bot for bot in bots}


def _greeted(session: Session, bots: dict[tuple[int, Any], Bot], report: Greeted) -> int:
    bot = bots.get((report.contact.bot_id, report.contact.url))
    if bot is None:
        return report.contact.version
    note_greeting(session, bot, report.label)
    return bot.version


def _no_show(session: Session, no_show: NoShow) -> None:
    claim = no_show.claim
    for match in leases.live_matches(session, [(claim.match_id, claim.attempt)]).values():
        bots = _unmoved_bots(session, [contact for contact, _ in no_show.failures])
        for contact, fault in no_show.failures:
            problem = f"The greeting failed. {fault.message}"
            stored = StoredFault(
                bot_id=contact.bot_id,
                match_id=match.id,
                kind=fault.kind,
                message=problem,
                reply_excerpt=fault.reply_excerpt,
                at=times.now(),
            )
            store_faults(session, [stored])
            bot = bots.get((contact.bot_id, contact.url))
            if bot and match.kind != "challenge":
                go_offline(session, bot, problem)
        if match.kind != "tournament":
            names = ", ".join(contact.name for contact, _ in no_show.failures)
            void_match(session, match, f"{names} failed the greeting.")
        if match.kind == "ladder":
            # The others have not had their turn.
            for bot in (seat.bot for seat in match.seats):
                if bot.status == "active":
                    quotas.refund(bot)
                    bot.due_at = min(bot.due_at, times.now())


def _checked(session: Session, reports: Collection[Checked]) -> None:
    bots = _unmoved_bots(session, [report.contact for report in reports])
    for report in reports:
        bot = bots.get((report.contact.bot_id, report.contact.url))
        if bot is None or bot.url is None or bot.status != "offline":
            continue
        if report.problem is None:
            passed_check(session, bot, bot.url, report.label)
        else:
            check_again_later(bot, report.problem)


def _claim_checks(session: Session, settings: Settings, room: int) -> list[Contact]:
    if room <= 0:
        return []
    now = times.now()
    due = select(Bot).where(Bot.status == "offline", Bot.due_at <= now)
    bots = session.scalars(due.order_by(Bot.due_at).limit(room)).all()
    for bot in bots:
        # Should this worker die, the check falls due again.
        bot.due_at = now + max(settings.lease_seconds, 20)
    return [Contact.of(bot, now) for bot in bots]
