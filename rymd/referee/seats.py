"""The things that can sit at a table."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import orjson

from rymd.bots.signing import Signer
from rymd.game.views import Bot, View
from rymd.referee.client import BotClient
from rymd.referee.urls import parse_url


class Seat(Protocol):
    timed: bool
    """Whether the seat plays on the clock. House bots do not: their delay is the ladder's."""

    def ask(self, view: View) -> Awaitable[Any]:
        """The seat's move, not yet checked, or a `Fault`. The view is read-only."""


class HttpSeat:
    timed = True

    def __init__(self, client: BotClient, url: str, secret: str | None) -> None:
        self._client = client
        self._url = parse_url(url)
        self._signer = Signer(secret) if secret else None
        self._history: object = None
        self._encoded: list[orjson.Fragment] = []

    def ask(self, view: View) -> Awaitable[Any]:
        # History is most of a view, and in one match it only grows.
        if (history := view["history"]) is not self._history:
            self._history, self._encoded = history, []
        for entry in history[len(self._encoded) :]:
            self._encoded.append(orjson.Fragment(orjson.dumps(entry)))
        body = orjson.dumps({**view, "history": self._encoded})
        headers = self._signer.headers(body) if self._signer else None
        return self._client.call(self._url, body, headers)


class InlineSeat:
    """A quick, trusted function, called on the loop."""

    timed = False

    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    async def ask(self, view: View) -> Any:
        return self._bot(view)


class OffLoopSeat:
    """A trusted bot that thinks elsewhere, such as in a process pool."""

    timed = False

    def __init__(self, think: Callable[[View], Awaitable[Any]]) -> None:
        self._think = think

    def ask(self, view: View) -> Awaitable[Any]:
        return self._think(view)
