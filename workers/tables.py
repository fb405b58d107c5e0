"""One claimed match from greeting to result, and the background check of an offline bot."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from rymd.game.cards import CardSet
from rymd.game.state import Game
from rymd.ladder.claims import Claim, Contact
from rymd.ladder.exchange import Checked, Greeted, NoShow
from rymd.ladder.results import Played
from rymd.referee.check import CheckFailed, check_bot, greet
from rymd.referee.client import BotClient
from rymd.referee.clock import FairClock, TimeControl
from rymd.referee.faults import ConnectionRefused, Fault, OwnTrouble
from rymd.referee.match import Outcome, play_match
from rymd.referee.seats import HttpSeat, Seat
from rymd.settings import Settings
from workers.clerk import Clerk
from workers.house import HouseSeats
from workers.network import Network

log = logging.getLogger(__name__)

# A silence that outlasts this many attempts is the bots' own. A failed greeting only voids
# a ladder match, so little is lost by deciding that sooner.
_EXCUSED_IN_PLAY = 4
_EXCUSED_GREETINGS = {"ladder": 2, "challenge": 2, "tournament": 12}
# A refused connection is mostly a host's own answer.
_EXCUSED_REFUSALS = 2


class Tables:
    def __init__(self, settings: Settings, cards: CardSet, client: BotClient, clerk: Clerk) -> None:
        self._allowed, self._cards = settings.allow_networks, cards
        self._client, self._clerk = client, clerk
        self._control = TimeControl(settings.move_timeout_ms, settings.reserve_ms)
        self._house = HouseSeats(cards)
        self._greetings: dict[tuple[int, str | None], asyncio.Task[int | Fault]] = {}
        self.clock = FairClock()
        self.network = Network(client, self.clock)

    def close(self) -> None:
        self._house.close()

    async def play(self, claim: Claim) -> None:
        async with AsyncExitStack() as stack:
            remote = [
                (contact, await self._client_for(contact, stack))
                for contact in claim.seats
                if contact.url and not contact.absent
            ]
            if not await self._greet_all(claim, remote):
                return
            remote = [(contact, client) for contact, client in remote if not contact.absent]
            self.network.expect_answers(contact for contact, _ in remote)
            clients = {contact.bot_id: client for contact, client in remote}
            seed = secrets.token_hex(32)
            game = Game(len(claim.seats), seed, self._cards)
            outcome = await play_match(
                game,
                seed,
                [self._seat(contact, clients.get(contact.bot_id)) for contact in claim.seats],
                match_id=str(claim.match_id),
                attempt=claim.attempt,
                control=self._control,
                clock=self.clock,
                on_silence=self._judge_of_silence(claim, game, remote),
            )
        _log_outcome(claim, outcome)
        self._clerk.news.played.append(Played(claim, outcome))

    async def check(self, contact: Contact) -> None:
        report = Checked(contact)
        try:
            async with BotClient(self._allowed) as client:
                endpoint = contact.url or "", contact.owner, contact.secret
                report.label = await check_bot(
                    client, *endpoint, self._cards, self._control, self.clock
                )
            self.network.heard(contact)
        except CheckFailed as failure:
            report.problem = str(failure)
        except OwnTrouble:
            return
        log.info("bot=%s %s its check", contact.name, "failed" if report.problem else "passed")
        self._clerk.news.checked.append(report)
        self._clerk.wanted.set()

    def _judge_of_silence(
        self, claim: Claim, game: Game, remote: list[tuple[Contact, BotClient]]
    ) -> Callable[[int], Awaitable[None]] | None:
        began, first_time = time.monotonic(), True
        owners = {contact.owner for contact, _ in remote}

        async def judge(silent: int) -> None:
            nonlocal first_time
            sudden, first_time = first_time and game.step > 1, False
            at = self.network.note_silence(owners) if sudden else None
            await self.network.confirm(remote, since=began)
            # The network works now, but a short outage may be over by the time of the probe.
            if at and silent > 1 and await self.network.struck_others_too(owners, at):
                raise OwnTrouble("several tables fell silent at once")

        return judge if claim.attempt <= _EXCUSED_IN_PLAY else None

    async def _client_for(self, contact: Contact, stack: AsyncExitStack) -> BotClient:
        if not contact.one_at_a_time:
            return self._client
        # A connection left open would keep a single-threaded server from all other workers.
        return await stack.enter_async_context(BotClient(self._allowed))

    def _seat(self, contact: Contact, client: BotClient | None) -> Seat | None:
        if contact.absent:
            return None
        if client and contact.url:
            return HttpSeat(client, contact.url, contact.secret)
        return self._house.seat(contact.name)

    async def _greet_all(self, claim: Claim, remote: list[tuple[Contact, BotClient]]) -> bool:
        """Pins each bot's version, and says whether the match goes ahead."""
        # Another worker's greeting says nothing of this one's network.
        due = [seat for seat in remote if seat[0].needs_greeting or not self.network.proven]
        failures, began = [], time.monotonic()
        for (contact, _), greeting in [(seat, self._greeting(*seat)) for seat in due]:
            answer = await asyncio.shield(greeting)
            if isinstance(answer, Fault):
                failures.append((contact, answer))
            else:
                contact.version = answer
        if not failures:
            return True
        refused = all(isinstance(fault, ConnectionRefused) for _, fault in failures)
        excused = _EXCUSED_REFUSALS if refused else _EXCUSED_GREETINGS[claim.kind]
        if claim.attempt <= excused and sum(fault.silent for _, fault in failures) == len(due):
            await self.network.confirm(remote, since=began)
        for contact, fault in failures:
            contact.absent = True
            log.info("match=%d bot=%s no greeting: %s", claim.match_id, contact.name, fault.kind)
        self._clerk.news.no_shows.append(NoShow(claim, failures))
        return claim.kind == "tournament"

    def _greeting(self, contact: Contact, client: BotClient) -> asyncio.Task[int | Fault]:
        """Matches that start together share one greeting."""
        key = contact.bot_id, contact.url
        if key not in self._greetings:
            self._greetings[key] = asyncio.create_task(self._greet(contact, client))
            self._greetings[key].add_done_callback(lambda _: self._greetings.pop(key))
        return self._greetings[key]

    async def _greet(self, contact: Contact, client: BotClient) -> int | Fault:
        try:
            label = await greet(client, contact.url or "", contact.owner, self.clock)
        except Fault as fault:
            return fault
        self.network.heard(contact)
        return await self._clerk.version_of(Greeted(contact, label))


def _log_outcome(claim: Claim, outcome: Outcome) -> None:
    for fault in outcome.faults:
        what = claim.seats[fault["seat"]].name, fault["step"], fault["kind"]
        log.info("match=%d bot=%s step=%d fault=%s", claim.match_id, *what)
    results = zip(claim.seats, outcome.record["result"], strict=True)
    scores = ", ".join(f"{contact.name} {result['score']}" for contact, result in results)
    log.info("match=%d %s: %s", claim.match_id, claim.kind, scores)
