"""Seats for house bots. Those that think do so in another process, clear of the loop."""

import asyncio
import multiprocessing
import os
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial

from rymd.bots.house import THINKING_BOTS, house_bot
from rymd.game.cards import CardSet
from rymd.game.moves import Move
from rymd.game.views import View
from rymd.referee.faults import OwnTrouble
from rymd.referee.seats import InlineSeat, OffLoopSeat, Seat
from workers import thinker


class HouseSeats:
    def __init__(self, cards: CardSet) -> None:
        self._cards = cards
        self._pool: ProcessPoolExecutor | None = None

    def seat(self, name: str) -> Seat:
        if name.removeprefix("house-") in THINKING_BOTS:
            return OffLoopSeat(partial(self._think, name))
        return InlineSeat(house_bot(name, self._cards))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def _think(self, name: str, view: View) -> Move:
        pool = self._pool = self._pool or ProcessPoolExecutor(
            min(4, max(1, (os.cpu_count() or 1) - 1)),
            multiprocessing.get_context("spawn"),
            thinker.begin,
            (self._cards,),
        )
        try:
            return await asyncio.wrap_future(pool.submit(thinker.move, name, view))
        except BrokenExecutor:
            if self._pool is pool:
                self._pool = None
            raise OwnTrouble("a house bot's process died") from None
