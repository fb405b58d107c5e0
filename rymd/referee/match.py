"""Plays one match: asks every seat at once, keeps the clock, and deals with faults."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from rymd.errors import IllegalMove
from rymd.game.chance import seed_hash
from rymd.game.moves import Move
from rymd.game.replay import FAULTS_TO_FORFEIT, record_of
from rymd.game.state import Game
from rymd.game.views import View, Views, match_info
from rymd.referee.clock import Deadline, FairClock, TimeControl
from rymd.referee.faults import Fault
from rymd.referee.seats import Seat

# A stall of ours this long can make a bot's server give up on the connection.
_EXCUSING_STALL = 0.25
_MOST_ASKS = 3


@dataclass
class Outcome:
    record: dict[str, Any]
    """The seed, steps, faults and result, as a replay holds them."""
    faults: list[dict[str, Any]]
    """`{step, seat, kind, message, request, reply_excerpt}`, for the bots' owners."""
    latencies: list[list[float]]
    """By seat, the seconds that each timed reply took."""


@dataclass
class _Player:
    number: int
    seat: Seat | None
    reserve: float
    faults: int = 0
    last_fault: dict[str, Any] | None = None
    latencies: list[float] = field(default_factory=list)


async def play_match(
    game: Game,
    seed: str,
    seats: Sequence[Seat | None],
    *,
    match_id: str = "local",
    attempt: int = 1,
    control: TimeControl | None = None,
    clock: FairClock | None = None,
    on_silence: Callable[[int], Awaitable[None]] | None = None,
    before_step: Callable[[], Awaitable[None]] | None = None,
) -> Outcome:
    """Plays a new game to its end. A seat of None forfeits from step 0.

    `on_silence` is told how many timed seats were asked at a step in which none answered, and
    may raise `OwnTrouble`.
    `before_step` runs off the clock.
    """
    control = control or TimeControl()
    views = Views(game, match_info(game, match_id, attempt, seed_hash(seed), control.timeout_ms))
    referee = _Referee(game, views, control.timeout_ms / 1000, clock or FairClock())
    players = [_Player(n, seat, control.reserve_ms / 1000) for n, seat in enumerate(seats)]
    referee.forfeit_steps = {player.number: 0 for player in players if player.seat is None}
    while not game.over:
        if before_step:
            await before_step()
        asked, referee.silent = sum(bool(p.seat and p.seat.timed) for p in players), 0
        turns = [asyncio.create_task(referee.turn(player)) for player in players]
        try:
            game.play([await turn for turn in turns])
        except BaseException:
            for turn in turns:
                turn.cancel()
            await asyncio.gather(*turns, return_exceptions=True)
            raise
        if on_silence and 0 < referee.silent == asked:
            await on_silence(asked)
    faults = sorted(referee.faults, key=lambda fault: (fault["step"], fault["seat"]))
    record = record_of(game, seed, faults, referee.forfeit_steps)
    return Outcome(record, faults, [player.latencies for player in players])


def timeout_fault(seconds: float) -> Fault:
    return Fault(
        "timeout",
        f"No whole reply came within {seconds * 1000:.0f} ms. Answer sooner; and if the server "
        "takes one request at a time, set the bot's max_concurrent to 1.",
    )


def check_move(game: Game, seat: int, move: Any) -> None:
    try:
        game.check(seat, move)
    except IllegalMove as error:
        try:
            reply = orjson.dumps(move)
        except TypeError:
            reply = b""
        raise Fault("illegal", f"Not a legal move: {error}.", reply) from None


@dataclass
class _Referee:
    game: Game
    views: Views
    timeout: float
    clock: FairClock
    silent: int = 0
    faults: list[dict[str, Any]] = field(default_factory=list)
    forfeit_steps: dict[int, int] = field(default_factory=dict)

    async def turn(self, player: _Player) -> Move:
        seat = player.seat
        if seat is None:
            return self.game.default_move(player.number)
        view = self.views.of(player.number, int(player.reserve * 1000), player.last_fault)
        player.last_fault = None
        try:
            move: Move = await (self._timed(player, seat, view) if seat.timed else seat.ask(view))
            check_move(self.game, player.number, move)
        except Fault as fault:
            self.silent += fault.silent
            self._charge(player, fault, view)
            return self.game.default_move(player.number)
        return move

    async def _timed(self, player: _Player, seat: Seat, view: View) -> Any:
        asks = 0
        while True:
            asks += 1
            allowed = self.timeout + player.reserve
            deadline, lost_before = Deadline(self.clock, allowed), self.clock.lost()
            try:
                with deadline:
                    move = await seat.ask(view)
            except TimeoutError:
                fault = timeout_fault(allowed)
            except Fault as error:
                fault = error
            else:
                player.latencies.append(deadline.used)
                self._spend(player, deadline.used)
                return move
            if self.clock.lost() - lost_before < _EXCUSING_STALL or asks == _MOST_ASKS:
                self._spend(player, deadline.used)
                raise fault

    def _spend(self, player: _Player, seconds: float) -> None:
        if seconds > self.timeout:
            player.reserve = max(0.0, player.reserve - (seconds - self.timeout))

    def _charge(self, player: _Player, fault: Fault, view: View) -> None:
        step = self.game.step
        player.last_fault = {"step": step, "kind": fault.kind, "message": fault.message}
        self.faults.append(
            {
                **player.last_fault,
                "seat": player.number,
                "request": orjson.dumps(view).decode(),
                "reply_excerpt": fault.reply_excerpt,
            }
        )
        player.faults += 1
        if player.faults == FAULTS_TO_FORFEIT:
            self.forfeit_steps[player.number] = step
            player.seat = None
