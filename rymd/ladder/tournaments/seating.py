"""Splitting a field into tables. Pure."""

from collections.abc import Sequence
from itertools import islice

Round = list[list[int]]
"""The seeds at each table."""


def table_sizes(field: int, size: int) -> list[int]:
    """As few tables as seat everyone, as even as can be. At tables of 2, an odd one sits out."""
    if size == 2:
        return [2] * (field // 2)
    count = -(-field // size)
    fewest, larger = divmod(field, count)
    return [fewest + 1] * larger + [fewest] * (count - larger)


def in_order(seeds: Sequence[int], size: int) -> Round:
    """Neighbours share a table."""
    waiting = iter(seeds)
    return [list(islice(waiting, seats)) for seats in table_sizes(len(seeds), size)]


def spread(seeds: Sequence[int], size: int) -> Round:
    """Tables of even strength, with the best seeds apart. At tables of 2, the field is even."""
    count = len(table_sizes(len(seeds), size))
    tables: Round = [[] for _ in range(count)]
    for row, start in enumerate(range(0, len(seeds), count)):
        dealt = seeds[start : start + count]
        # Not a plain snake, which would bring a table's two favourites together again next
        # round. A part row leaves the top seeds at tables of 3, where two go on.
        backwards = row in (1, 2) if len(dealt) == count else row == 3
        for table, seed in zip(tables[::-1] if backwards else tables, dealt, strict=False):
            table.append(seed)
    return tables
