"""Hands matches to a worker: waiting ones first, then new ladder tables. Runs under `locked`."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rymd.game.cards import MIN_SEATS
from rymd.ladder import quotas, times
from rymd.ladder.database import ladder_row
from rymd.ladder.matches import KINDS, add_matches, void_match
from rymd.ladder.matchmaking import EARLY, Candidate, draw_tables, next_due
from rymd.ladder.models import Bot, Match, Seat
from rymd.settings import Settings

GREETING_LASTS = 30.0
_WAITING_CONSIDERED = 500
_LONGEST_HOLD = 10.0


@dataclass
class Contact:
    """What a worker needs to reach a bot, pinned for one match or check."""

    bot_id: int
    name: str
    owner: str | None
    url: str | None
    secret: str | None
    version: int
    needs_greeting: bool
    one_at_a_time: bool
    absent: bool

    @classmethod
    def of(cls, bot: Bot, now: float, absent: bool = False) -> "Contact":
        greeted = bot.is_house or now - (bot.greeted_at or 0) < GREETING_LASTS
        identity = bot.id, bot.name, bot.owner_name, bot.url, bot.secret, bot.version
        return cls(*identity, not (greeted or absent), bot.max_concurrent == 1, absent)


@dataclass
class Claim:
    match_id: int
    attempt: int
    kind: str
    seats: list[Contact]


def claim_matches(session: Session, settings: Settings, room: int, rng: Random) -> list[Claim]:
    """Starts up to `room` matches, each with all of its bots or not at all."""
    if room <= 0:
        return []
    seating = _Seating(session, settings, room, rng)
    after_the_ladder = []
    for match in _waiting(session):
        if seating.yields_to_rated_play(match):
            after_the_ladder.append(match)
        else:
            seating.start_or_reserve(match)
    seating.start_ladder_tables()
    for match in after_the_ladder:
        seating.start_or_reserve(match)
    return seating.claims


def _waiting(session: Session) -> list[Match]:
    """Restarts and tournament games, then challenges. No kind can hide another behind it."""
    query = select(Match).filter_by(status="queued").order_by(Match.id).limit(_WAITING_CONSIDERED)
    waiting = list(session.scalars(query))
    if len(waiting) == _WAITING_CONSIDERED:
        behind = query.where(Match.id > waiting[-1].id)
        for kind in KINDS:
            waiting += session.scalars(behind.filter_by(kind=kind))
    return sorted(waiting, key=lambda match: match.kind == "challenge")


def table_size_now(session: Session, settings: Settings) -> int:
    """The usual size, or fewer where too few owners have a bot that will be due soon."""
    soon = times.now() + 2 * (settings.ladder_interval or 0) + 1
    owners = select(Bot.owner_id).where(Bot.status == "active", Bot.due_at <= soon)
    found = {-bot.id for bot in _house_bots(session)}
    # Not DISTINCT, which would read every bot: no owner has more than ten.
    found.update(filter(None, session.scalars(owners.limit(50))))
    return min(settings.table_size, len(found))


def _house_bots(session: Session) -> list[Bot]:
    house = session.scalars(select(Bot).filter_by(owner_id=None))
    return [bot for bot in house if bot.status == "active"]


class _Seating:
    def __init__(self, session: Session, settings: Settings, room: int, rng: Random) -> None:
        self.session, self.settings, self.room, self.rng = session, settings, room, rng
        self.now = times.now()
        self.interval = None if ladder_row(session).paused else settings.ladder_interval
        self.claims: list[Claim] = []
        self.load: Counter[int] = Counter()
        self.on_the_ladder: set[int] = set()
        self.challenged: set[int] = set()
        self.challenge_seats = 0
        running = (
            select(Seat.bot_id, Bot.owner_id, Match.kind, Match.challenger_id, func.count())
            .select_from(Match)
            .join(Seat)
            .join(Bot)
            .where(Match.status == "running")
            .group_by(Seat.bot_id, Bot.owner_id, Match.kind, Match.challenger_id)
        )
        for bot_id, owner_id, kind, challenger_id, count in session.execute(running):
            self.load[bot_id] += count
            self.challenge_seats += count if kind == "challenge" else 0
            if owner_id is not None and kind == "ladder":
                self.on_the_ladder.add(bot_id)
            elif owner_id not in (None, challenger_id) and kind == "challenge":
                self.challenged.add(bot_id)

    def yields_to_rated_play(self, match: Match) -> bool:
        """Challenges and rated matches take turns, at a bot and at a worker's room."""
        if match.kind != "challenge" or self.interval is None:
            return False
        if self.challenge_seats >= self.settings.worker_matches:
            # With two seats or more to each, that is at most half of one worker's matches.
            return True
        bots = (seat.bot for seat in match.seats)
        return any(b.owed_rated_match and b.status == "active" and self._due(b) for b in bots)

    def start_or_reserve(self, match: Match) -> None:
        bots = [seat.bot for seat in match.seats]
        away = [bot for bot in bots if _is_away(bot, match)]
        if away and match.kind != "tournament":
            void_match(self.session, match, f"{away[0].name} is {away[0].status}.")
            return
        owned = [bot for bot in bots if not bot.is_house and bot not in away]
        others = [
            b for b in owned if match.kind == "challenge" and b.owner_id != match.challenger_id
        ]
        if any(bot.id in self.challenged for bot in others):
            return
        busy = [bot for bot in owned if self.load[bot.id] >= bot.max_concurrent]
        starts = not busy and len(self.claims) < self.room
        # Started or not, the match holds its seats, so later ones cannot starve it. Only
        # briefly, though, may a challenge hold another owner's bot idle.
        held = owned
        if not starts and others:
            ready = set(busy) <= set(others)
            held = [bot for bot in owned if bot not in others or (ready and self._may_wait(bot))]
        self.load.update(bot.id for bot in held)
        self.challenged.update(bot.id for bot in held if bot in others)
        if starts:
            self.challenge_seats += len(bots) if match.kind == "challenge" else 0
            match.status, match.attempt = "running", match.attempt + 1
            match.lease_until = self.now + self.settings.lease_seconds
            for bot in owned:
                bot.owed_rated_match = match.kind == "challenge"
            contacts = [Contact.of(bot, self.now, absent=bot in away) for bot in bots]
            self.claims.append(Claim(match.id, match.attempt, match.kind, contacts))

    def start_ladder_tables(self) -> None:
        room = self.room - len(self.claims)
        if self.interval is None or room <= 0:
            return
        nearly_due = self.session.scalars(
            select(Bot)
            .where(Bot.status == "active", Bot.due_at <= self.now + self.interval * EARLY)
            .order_by(Bot.due_at)
            .limit(len(self.load) + 2 * room * self.settings.table_size)
        ).all()
        candidates = [self._candidate(bot) for bot in nearly_due]
        if not any(candidate.due and candidate.slots > 0 for candidate in candidates):
            return
        size = table_size_now(self.session, self.settings)
        if size < MIN_SEATS:
            return
        house = _house_bots(self.session)
        fillers = [Candidate(bot.id, None, bot.elo) for bot in house]
        tables = draw_tables(
            candidates, fillers, size, room, self.rng, self.on_the_ladder, self.interval
        )
        bots = {bot.id: bot for bot in (*nearly_due, *house)}
        self._start_new([[bots[member.id] for member in table] for table in tables])

    def _start_new(self, tables: Sequence[Sequence[Bot]]) -> None:
        ids = add_matches(
            self.session,
            [[bot.id for bot in table] for table in tables],
            kind="ladder",
            rated=True,
            status="running",
            attempt=1,
            lease_until=self.now + self.settings.lease_seconds,
        )
        for match_id, table in zip(ids, tables, strict=True):
            for bot in table:
                self.load[bot.id] += 1
                bot.owed_rated_match = False
                bot.due_at = next_due(bot.due_at, self.now, self._gap(bot), self.rng)
                quotas.spend(bot, self.now)
            contacts = [Contact.of(bot, self.now) for bot in table]
            self.claims.append(Claim(match_id, 1, "ladder", contacts))

    def _candidate(self, bot: Bot) -> Candidate:
        # A house bot fills any number of seats, but asks for one table at a time.
        slots = (1 if bot.is_house else bot.max_concurrent) - self.load[bot.id]
        if not quotas.may_play(bot, self.now):
            bot.due_at, slots = quotas.next_day(self.now), 0
        return Candidate(
            bot.id,
            bot.owner_id,
            bot.elo,
            due=self._due(bot),
            slots=min(slots, 1) if self._gap(bot) else slots,
            provisional=bot.provisional,
            last_match=bot.last_match_id,
            rested=math.inf if bot.owed_rated_match else self._rested(bot),
        )

    def _rested(self, bot: Bot) -> float:
        return self.now - bot.last_played_at if bot.last_played_at else math.inf

    def _may_wait(self, bot: Bot) -> bool:
        return not self._due(bot) or self._rested(bot) < _LONGEST_HOLD

    def _due(self, bot: Bot) -> bool:
        return bot.due_at <= self.now

    def _gap(self, bot: Bot) -> float:
        return max(0 if bot.provisional else self.interval or 0, quotas.shortest_gap(bot))


def _is_away(bot: Bot, match: Match) -> bool:
    if match.kind == "ladder":
        return bot.status != "active"
    if bot.status == "paused":
        return match.kind == "tournament" or match.challenger_id not in (None, bot.owner_id)
    return bot.status in ("retired", "banned")
