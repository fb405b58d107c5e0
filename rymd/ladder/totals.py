"""Running totals, gathered over a batch of matches and stored once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import add
from typing import Any

from sqlalchemy import bindparam, text, update
from sqlalchemy.orm import Session

from rymd.game.scoring import LINES
from rymd.ladder import elo, latency
from rymd.ladder.claims import Claim
from rymd.ladder.models import Bot, Ladder, Version
from rymd.referee.match import Outcome

# Both databases know this form, and SQLAlchemy cannot cache its own upserts.
_ADD_HEAD_TO_HEAD = text(
    "INSERT INTO head_to_head (bot_id, opponent_id, wins, ties, losses) "
    "VALUES (:bot, :opponent, :wins, :ties, :losses) "
    "ON CONFLICT (bot_id, opponent_id) DO UPDATE SET wins = head_to_head.wins + excluded.wins, "
    "ties = head_to_head.ties + excluded.ties, losses = head_to_head.losses + excluded.losses"
)
_ADD_TO_VERSION = (
    update(Version)
    .where(Version.bot_id == bindparam("bot"), Version.number == bindparam("version"))
    .values(
        games=Version.games + bindparam("more_games"),
        wins=Version.wins + bindparam("more_wins"),
        score_total=Version.score_total + bindparam("more_score"),
    )
)


class Totals:
    def __init__(self) -> None:
        self.counts: defaultdict[str, float] = defaultdict(int)
        self._latency: defaultdict[int, list[int]] = defaultdict(latency.empty)
        self._lines: defaultdict[int, list[int]] = defaultdict(lambda: [0] * len(LINES))
        self._versions: defaultdict[tuple[int, int], list[int]] = defaultdict(lambda: [0, 0, 0])
        self._pairs: defaultdict[tuple[int, int], list[int]] = defaultdict(lambda: [0, 0, 0])

    def add(self, claim: Claim, outcome: Outcome, rated: bool) -> None:
        self.counts[f"matches:{claim.kind}:finished"] += 1
        for contact, seconds in zip(claim.seats, outcome.latencies, strict=True):
            latency.add(self._latency[contact.bot_id], seconds)
            self.counts["move_seconds"] += sum(seconds)
        if rated:
            self._add_rated(claim, outcome.record["result"])

    def _add_rated(self, claim: Claim, results: Sequence[dict[str, Any]]) -> None:
        self.counts["rated_seats"] += len(results)
        seats = list(zip(claim.seats, results, strict=True))
        for contact, result in seats:
            lines = self._lines[contact.bot_id]
            lines[:] = map(add, lines, result["breakdown"].values())
            version = self._versions[contact.bot_id, contact.version]
            version[0] += 1
            version[1] += elo.is_win(result["place"], result["forfeit"])
            version[2] += result["score"]
            for other, theirs in seats:
                if other is not contact:
                    win_tie_loss = int(2 - 2 * elo.result(result["place"], theirs["place"]))
                    self._pairs[contact.bot_id, other.bot_id][win_tie_loss] += 1

    def add_to(self, ladder: Ladder, bots: Mapping[int, Bot]) -> None:
        ladder.latency = list(map(sum, zip(ladder.latency, *self._latency.values(), strict=True)))
        for bot_id, counts in self._latency.items():
            bots[bot_id].latency = list(map(add, bots[bot_id].latency, counts))
        for bot_id, lines in self._lines.items():
            bots[bot_id].line_totals = list(map(add, bots[bot_id].line_totals, lines))
            for line, points in zip(LINES, lines, strict=True):
                self.counts[f"lines:{line}"] += points

    def store(self, session: Session) -> None:
        if not self._pairs:
            return
        connection = session.connection()
        keys = ("bot", "opponent", "wins", "ties", "losses")
        connection.execute(_ADD_HEAD_TO_HEAD, _rows(keys, self._pairs))
        keys = ("bot", "version", "more_games", "more_wins", "more_score")
        connection.execute(_ADD_TO_VERSION, _rows(keys, self._versions))


def _rows(keys: Sequence[str], totals: Mapping[tuple[int, int], list[int]]) -> list[dict[str, int]]:
    return [dict(zip(keys, (*key, *values), strict=True)) for key, values in totals.items()]
