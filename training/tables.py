"""Many games with the standard cards, played in step on numpy arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rymd.bots.champion.knowledge import CARDS, DAMAGE_COSTS, Array, Knowledge
from rymd.game.cards import HAND_SIZE, ROUNDS, STEPS, STEPS_PER_ROUND, standard_cards

STANDARD = standard_cards()
SPACE = np.array([CARDS.index(card) for card in STANDARD.space])
DANGERS = np.array(
    [[card.kind == "fight", card.kind == "flight", *card.outcomes] for card in STANDARD.dangers],
    np.int16,
)
DAMAGE = np.array([-STANDARD.damage_vp[card] for card in STANDARD.damage])
_EACH_CARD = np.arange(len(CARDS))[:, None, None]


class Deals(NamedTuple):
    """Piles with a column for each table, of indexes into `CARDS` and `DANGERS`, and of costs."""

    space: Array
    dangers: Array
    damage: Array
    directions: Sequence[str]


def random_deals(tables: int, rng: np.random.Generator) -> Deals:
    space, dangers, damage = (
        rng.permuted(np.tile(pile[:, None], tables), axis=0)
        for pile in (SPACE, np.arange(len(DANGERS)), DAMAGE)
    )
    return Deals(space, dangers, damage, rng.choice(["left", "right"], ROUNDS).tolist())


class Tables:
    """Holds the hidden cards, and tells `known` only what the seats may see."""

    def __init__(self, seats: int, deals: Deals) -> None:
        self.deals = deals
        self.known = Knowledge(seats, deals.space.shape[1], STANDARD)
        self.damage_drawn = np.zeros(deals.space.shape[1], int)
        self._start_round()

    def play(self, moves: Array, cards: Array) -> None:
        """Plays a move for each column of the network's `Inputs`, whose `cards` names the picks."""
        shape = self.known.fuel.shape
        if self.known.pick == HAND_SIZE:
            self.bid(moves.reshape(shape))
        else:
            picked = cards[moves % len(CARDS), np.arange(len(moves))]
            self.pick(picked.reshape(shape), (moves < len(CARDS)).reshape(shape))

    def pick(self, cards: Array, up: Array) -> None:
        known = self.known
        taken = (cards == _EACH_CARD).astype(np.int16)
        rest = known.hands - taken
        known.see_picks(taken, up)
        known.see_hands(rest[:, known.around[-1]])
        known.danger = self.danger * ((known.since_scan[0] > 0) | (known.pick == HAND_SIZE))

    def bid(self, bids: Array) -> None:
        known = self.known
        levels = np.arange(bids.max() + 1)[:, None, None]
        ranks = ((bids == levels).any(1, keepdims=True) & (levels > bids)).sum(0)
        outcomes = np.take_along_axis(self.danger[2:, 0], ranks, 0)
        repairs = (-outcomes).clip(0)
        for held in known.damage[::-1]:
            repaired = np.minimum(held, repairs)
            held -= repaired
            repairs -= repaired
        draws = outcomes.clip(0)
        tops = self.damage_drawn + draws.cumsum(0) - draws
        for nth in range(draws.max()):
            costs = np.take_along_axis(self.deals.damage, tops + nth, 0)
            known.damage += (costs == DAMAGE_COSTS) & (nth < draws)
        self.damage_drawn += draws.sum(0)
        known.see_bids(self.danger, bids.astype(np.int16))
        if known.step < STEPS:
            self._start_round()

    def _start_round(self) -> None:
        known = self.known
        number = known.step // STEPS_PER_ROUND
        size = known.seats * HAND_SIZE
        dealt = self.deals.space[number * size :][:size].reshape(known.seats, HAND_SIZE, -1)
        self.danger = DANGERS[self.deals.dangers[number]].T[:, None]
        known.see_coin(self.deals.directions[number])
        known.see_hands((dealt == _EACH_CARD[..., None]).sum(2, dtype=np.int16))
