"""Tells a silent bot from a worker that has lost its own network."""

import asyncio
import math
import time
from collections.abc import Iterable, Sequence

from rymd.ladder.claims import Contact
from rymd.referee.client import BotClient
from rymd.referee.clock import Deadline, FairClock
from rymd.referee.faults import Fault, OwnTrouble
from rymd.referee.urls import parse_url

LONGEST_OUTAGE = 60.0
_WITNESSES = 4
# A bot that was heard longer ago than this may simply have been switched off.
_WITNESS_LASTS = 30.0
_PROBE_SECONDS = 2.0
# Tables that one outage strikes run out of time within this of each other.
_AT_ONCE = 1.0


class Network:
    """Remembers the last few owners whose bots answered, to call on them as witnesses."""

    def __init__(self, client: BotClient, clock: FairClock) -> None:
        self._client, self._clock = client, clock
        self._witnesses: dict[str | None, tuple[Contact, float]] = {}
        self._silent_since: float | None = None
        self._recovered_at = -math.inf
        self._silences: list[tuple[float, set[str | None]]] = []
        self.proven = False
        """Whether a bot has answered since the start or the last outage."""

    @property
    def cut_off(self) -> bool:
        if self._silent_since and time.monotonic() - self._silent_since > LONGEST_OUTAGE:
            # It may as well be the witnesses that are gone, and tournaments must end.
            self._witnesses.clear()
            self._silent_since = None
        return self._silent_since is not None

    def heard(self, contact: Contact) -> None:
        if self._silent_since:
            self._recovered_at = time.monotonic()
        self._silent_since, self.proven = None, True
        self.expect_answers([contact])

    def expect_answers(self, contacts: Iterable[Contact]) -> None:
        for contact in contacts:
            self._witnesses.pop(contact.owner, None)
            self._witnesses[contact.owner] = contact, time.monotonic()
        while len(self._witnesses) > _WITNESSES:
            del self._witnesses[next(iter(self._witnesses))]

    def note_silence(self, owners: set[str | None]) -> float:
        now = time.monotonic()
        recent = [silence for silence in self._silences if silence[0] > now - LONGEST_OUTAGE]
        self._silences = [*recent, (now, owners)]
        return now

    async def struck_others_too(self, owners: set[str | None], at: float) -> bool:
        """Whether a table with some other owner's bot fell silent at the same moment."""
        await asyncio.sleep(at + _AT_ONCE - time.monotonic())
        return any(abs(when - at) <= _AT_ONCE and who - owners for when, who in self._silences)

    async def confirm(self, table: Sequence[tuple[Contact, BotClient]], since: float) -> None:
        """Raises `OwnTrouble` if two or more owners' bots are all silent, or were since then."""
        if self._recovered_at > since:
            raise OwnTrouble("this worker's network was down")
        seated = {contact.bot_id for contact, _ in table}
        lately = max(min(since, self._silent_since or since) - _WITNESS_LASTS, self._recovered_at)
        # A bot that takes one request at a time may be busy at another table.
        others = [
            (contact, self._client)
            for contact, heard_at in self._witnesses.values()
            if heard_at >= lately and contact.bot_id not in seated and not contact.one_at_a_time
        ]
        asked = [*table, *others]
        if not self._witnesses or len({contact.owner for contact, _ in asked}) < 2:
            return
        probes = [asyncio.create_task(self._answers(*witness)) for witness in asked]
        try:
            for probe in asyncio.as_completed(probes):
                if witness := await probe:
                    self.heard(witness)
                    if self._recovered_at > since:
                        raise OwnTrouble("this worker's network was down")
                    return
        finally:
            for task in probes:
                task.cancel()
        self._silent_since, self.proven = self._silent_since or time.monotonic(), False
        raise OwnTrouble("no bot answers, so this worker's network may be down")

    async def _answers(self, contact: Contact, client: BotClient) -> Contact | None:
        try:
            with Deadline(self._clock, _PROBE_SECONDS):
                await client.call(parse_url(contact.url or ""))
        except Fault as fault:
            return None if fault.silent else contact
        except (TimeoutError, OwnTrouble):
            return None
        return contact
