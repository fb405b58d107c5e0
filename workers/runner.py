"""Runs many matches at once on one event loop, and tops them up as they end."""

import asyncio
import logging
import math
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import uvloop

from rymd.game.cards import CardSet
from rymd.ladder.claims import Claim
from rymd.ladder.exchange import Wants
from rymd.ladder.health import HEARTBEAT_SECONDS
from rymd.ladder.leases import Attempt
from rymd.referee.client import BotClient
from rymd.referee.faults import OwnTrouble
from rymd.settings import Settings
from workers.clerk import Clerk
from workers.tables import Tables

log = logging.getLogger(__name__)

MOST_CHECKS = 32
FINISHING_SECONDS = 3.0
_CLAIMS_AT_ONCE = 64
_PAUSE_AFTER_OWN_TROUBLE = 5.0


class Runner:
    """Lives in a thread of its own. `start`, `wake` and the stops are for other threads."""

    def __init__(self, settings: Settings, cards: CardSet, clerk: Clerk) -> None:
        self._settings, self._cards, self._clerk = settings, cards, clerk
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._run_or_die, name="runner", daemon=True)
        self._matches: dict[Attempt, asyncio.Task[None]] = {}
        self._checks: set[asyncio.Task[None]] = set()
        self._stop_by = math.inf
        self._renewed_at = self._reported_at = self._paused_until = -math.inf

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self._clerk.wanted.set)

    def begin_to_stop(self) -> None:
        self._stop_by = min(self._stop_by, time.monotonic() + FINISHING_SECONDS)
        self.wake()

    def stop(self) -> None:
        """Lets matches finish for a moment, and hands back the rest."""
        self.begin_to_stop()
        self._thread.join(FINISHING_SECONDS + 5)

    def _run_or_die(self) -> None:
        try:
            self._loop.run_until_complete(self._run())
        except BaseException:
            # A worker that plays nothing must not look alive; its supervisor starts another.
            log.exception("The match runner broke")
            os._exit(1)

    async def _run(self) -> None:
        async with BotClient(self._settings.allow_networks) as client:
            self._tables = Tables(self._settings, self._cards, client, self._clerk)
            log.info("The worker is ready")
            while self._stop_by == math.inf or (self._matches and time.monotonic() < self._stop_by):
                await self._exchange()
                await self._until_wanted()
            unfinished = [*self._matches.values(), *self._checks]
            _cancel(unfinished)
            await asyncio.gather(*unfinished, return_exceptions=True)
            self._tables.close()
        if await self._clerk.exchange(Wants()):
            self._clerk.sign_off()

    async def _until_wanted(self) -> None:
        busy = self._matches or self._clerk.news
        seconds = min(0.5, self._settings.lease_seconds / 6) if busy else HEARTBEAT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._clerk.wanted.wait()

    async def _exchange(self) -> None:
        self._clerk.wanted.clear()
        began = time.monotonic()
        lease = self._settings.lease_seconds
        if not self._matches:
            self._renewed_at = began
        elif began - self._renewed_at > lease:
            # Another worker may have these matches by now, and their bots' seats with them.
            _cancel(self._matches.values())
        wants = self._wants(began)
        orders = await self._clerk.exchange(wants)
        if orders is None:
            await asyncio.sleep(1)
            return
        if wants.renew:
            self._renewed_at = began
        if wants.heartbeat:
            self._reported_at = began
        _cancel(self._matches[attempt] for attempt in orders.lost & self._matches.keys())
        for claim in orders.claims:
            self._start(claim)
        for contact in orders.checks:
            check = asyncio.create_task(self._tables.check(contact))
            self._checks.add(check)
            check.add_done_callback(self._checks.discard)
        if orders.claims:
            self._clerk.wanted.set()
        # Under load this gathers results into batches, and leaves the lock to others.
        await asyncio.sleep(min(0.2, max(0.01, time.monotonic() - began)))

    def _wants(self, now: float) -> Wants:
        wants, lag = Wants(), self._tables.clock.lag
        keeping_up = lag < max(0.02, min(0.25, self._settings.move_timeout_ms / 4000))
        if self._stop_by == math.inf and now >= self._paused_until:
            wants.checks = MOST_CHECKS - len(self._checks)
            room = self._settings.worker_matches - len(self._matches)
            wants.matches = min(room, _CLAIMS_AT_ONCE) if keeping_up else 0
        # Renewing is also how the worker learns that a match has been cancelled.
        if now - self._renewed_at > min(1.0, self._settings.lease_seconds / 4):
            wants.renew = list(self._matches)
        if now - self._reported_at > HEARTBEAT_SECONDS / 2:
            cut_off = self._tables.network.cut_off
            wants.heartbeat = {"matches": len(self._matches), "loop_lag": lag, "cut_off": cut_off}
        return wants

    def _start(self, claim: Claim) -> None:
        attempt = claim.match_id, claim.attempt
        self._matches[attempt] = asyncio.create_task(self._tables.play(claim))
        self._matches[attempt].add_done_callback(partial(self._ended, attempt))

    def _ended(self, attempt: Attempt, task: asyncio.Task[None]) -> None:
        del self._matches[attempt]
        news = self._clerk.news
        if task.cancelled():
            log.info("match=%d attempt=%d handed back", *attempt)
            news.handed_back.append(attempt)
        elif isinstance(error := task.exception(), OwnTrouble):
            log.warning("match=%d attempt=%d handed back: %s", *attempt, error)
            news.handed_back.append(attempt)
            self._paused_until = time.monotonic() + _PAUSE_AFTER_OWN_TROUBLE
        elif error:
            log.error("match=%d attempt=%d broke", *attempt, exc_info=error)
            news.crashed.append(attempt)
        self._clerk.wanted.set()


def _cancel(tasks: Iterable[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
