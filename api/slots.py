"""Bounds the slow work in flight, so that it can never take all of the API's threads."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import TooManyRequests

LONGEST_WAIT = 15.0


class Slots:
    """Beyond `in_all`, or `each` for one client, `waiting` more may wait a while for a turn."""

    def __init__(self, what: str, in_all: int, each: int, waiting: int = 0) -> None:
        self._what, self._in_all, self._each = what, in_all, each
        self._room_to_wait = waiting
        self._changed = threading.Condition()
        self._held: Counter[str] = Counter()

    @contextmanager
    def held_by(self, client: str) -> Iterator[None]:
        with self._changed:
            if not (self._is_free(client) or self._wait_for_a_turn(client)):
                message = f"Too many {self._what} are running at once. Try again in a moment."
                raise TooManyRequests(message, retry_after=5)
            self._held[client] += 1
        try:
            yield
        finally:
            with self._changed:
                self._held -= Counter([client])
                self._changed.notify_all()

    def _is_free(self, client: str) -> bool:
        return self._held.total() < self._in_all and self._held[client] < self._each

    def _wait_for_a_turn(self, client: str) -> bool:
        if not self._room_to_wait:
            return False
        self._room_to_wait -= 1
        try:
            return self._changed.wait_for(lambda: self._is_free(client), LONGEST_WAIT)
        finally:
            self._room_to_wait += 1
