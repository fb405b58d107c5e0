"""Carries a match runner's news to the database, off its loop, and keeps it until it arrives."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sqlalchemy import Engine
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from rymd.ladder import health
from rymd.ladder.database import cause_of, locked, open_session
from rymd.ladder.exchange import Greeted, News, Orders, Wants, exchange
from rymd.settings import Settings

log = logging.getLogger(__name__)


class Clerk:
    def __init__(self, settings: Settings, engine: Engine, name: str, card_set_id: int) -> None:
        self._settings, self._engine, self._name = settings, engine, name
        self._card_set_id = card_set_id
        self._thread = ThreadPoolExecutor(1, "clerk")
        self._awaiting_version: list[asyncio.Future[int]] = []
        self.news = News()
        self.wanted = asyncio.Event()
        """Set when there is a reason for an exchange."""

    async def version_of(self, greeted: Greeted) -> int:
        """The number of the version that gave this greeting, once the database has it."""
        version: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.news.greeted.append(greeted)
        self._awaiting_version.append(version)
        self.wanted.set()
        return await version

    async def exchange(self, wants: Wants) -> Orders | None:
        """None if it failed, and then the news is kept for the next one."""
        news, self.news = self.news, News()
        try:
            loop = asyncio.get_running_loop()
            orders = await loop.run_in_executor(self._thread, self._exchange, news, wants)
        except Exception as error:
            if isinstance(error, DBAPIError) and not isinstance(error, DataError | IntegrityError):
                log.warning("Could not reach the database: %s", cause_of(error))
            else:
                # Trying the same news for ever would stop the worker, so its matches start anew.
                log.exception("The database refused a batch of results")
                self._give_versions([greeted.contact.version for greeted in news.greeted])
                claims = [*(p.claim for p in news.played), *(n.claim for n in news.no_shows)]
                news = News(crashed=[(claim.match_id, claim.attempt) for claim in claims])
            for kind, reports in vars(news).items():
                getattr(self.news, kind)[:0] = reports
            return None
        self._give_versions(orders.versions)
        return orders

    def sign_off(self) -> None:
        with suppress(DBAPIError), open_session(self._engine) as session, locked(session):
            health.sign_off(session, self._name)

    def _exchange(self, news: News, wants: Wants) -> Orders:
        with open_session(self._engine) as session:
            return exchange(session, self._settings, self._name, self._card_set_id, news, wants)

    def _give_versions(self, versions: list[int]) -> None:
        for waiting, version in zip(self._awaiting_version, versions, strict=False):
            if not waiting.done():
                waiting.set_result(version)
        del self._awaiting_version[: len(versions)]
