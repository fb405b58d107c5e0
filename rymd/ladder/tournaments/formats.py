"""The three formats behind one face. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from rymd.ladder.tournaments import knockout, round_robin, swiss
from rymd.ladder.tournaments.seating import Round
from rymd.ladder.tournaments.standings import Table

FORMATS = ("round_robin", "swiss", "knockout")
MOST_MATCHES = 5000
MOST_ROUNDS = 100
LARGEST_FIELD = 4 * MOST_MATCHES


class Shape(NamedTuple):
    format: str
    field: int
    table_size: int
    games: int
    rounds: int | None = None

    def tables_by_round(self) -> list[int]:
        if self.format == "swiss":
            return swiss.tables_by_round(self.field, self.table_size, self.rounds)
        if self.format == "knockout":
            return knockout.tables_by_round(self.field, self.table_size)
        return [len(tables) for tables in round_robin.schedule(self.field, self.table_size)]

    def too_large(self) -> bool:
        if self.field < 2:
            return False
        if self.format == "round_robin":
            # Most cases are clear without planning, which is slow for a huge field.
            fewest = round_robin.fewest_tables(self.field, self.table_size) * self.games
            if not MOST_MATCHES / 5 < fewest <= MOST_MATCHES:
                return fewest > MOST_MATCHES
        return sum(self.tables_by_round()) * self.games > MOST_MATCHES

    def draw(self, played: Sequence[Table]) -> list[Round]:
        """The rounds that can be paired now. A round robin has them all from the start."""
        if self.format == "round_robin":
            return round_robin.schedule(self.field, self.table_size)
        pairing = swiss if self.format == "swiss" else knockout
        return [pairing.next_round(self.field, self.table_size, played)]
