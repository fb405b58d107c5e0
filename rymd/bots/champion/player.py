"""Plays a view with the trained network."""

from functools import cache, partial
from typing import Any

import numpy as np

from rymd.bots.champion.features import BIDS, Inputs, inputs
from rymd.bots.champion.knowledge import CARDS, DAMAGE_COSTS, Array, Knowledge
from rymd.bots.champion.network import activations, draw, load_layers, policy
from rymd.bots.planner import planner_move
from rymd.bots.reading import dice
from rymd.game.cards import HAND_SIZE, CardSet, standard_cards
from rymd.game.moves import Move
from rymd.game.views import Bot, View

_INDEX = {card: index for index, card in enumerate(CARDS)}
_shipped_layers = cache(load_layers)


def champion_bot(cards: CardSet) -> Bot:
    if not knows_cards(cards):
        return partial(planner_move, cards)
    return partial(network_move, _shipped_layers(), cards)


def knows_cards(cards: CardSet) -> bool:
    """Whether ships score as in training. Counts, Dangers and Damage are inputs, and may differ."""
    standard = standard_cards()
    return cards.faces.items() <= standard.faces.items() and cards.scoring == standard.scoring


def temperature(known: Knowledge) -> float:
    """It takes the pick it likes best, but varies its bids, since a known bid is easy to top."""
    return 0.05 if known.pick < HAND_SIZE else 0.5


def network_move(layers: list[Array], cards: CardSet, view: View) -> Move:
    known = knowledge_of(view, cards)
    seen = inputs(known)
    own = [view["seat"]]
    outputs = activations(layers, seen.features[:, own])[-1]
    chances = policy(outputs, seen.legal[:, own], temperature(known))
    choice = draw(chances, np.array([dice(view) / 2**64]))[0]
    return spelled(seen, view["seat"], choice)


def spelled(seen: Inputs, column: int, choice: int) -> Move:
    """The move that a row of `seen.legal` stands for."""
    if len(seen.legal) == BIDS:
        return {"bid": int(choice)}
    down, renamed = divmod(choice, len(CARDS))
    return {"card": CARDS[seen.cards[renamed, column]], "face": "down" if down else "up"}


def knowledge_of(view: View, cards: CardSet) -> Knowledge:
    """One table, in which only the view's own seat is rightly filled in."""
    seats, seat = len(view["ships"]), view["seat"]
    known = Knowledge(seats, 1, cards)

    def see_hand(direction: str, hand: list[str]) -> None:
        hands = np.zeros_like(known.hands)
        for card in hand:
            hands[_INDEX[card], seat] += 1
        known.see_coin(direction)
        known.see_hands(hands)

    for past in view["history"]:
        moves = past["moves"]
        if "danger" in past:
            bids = np.array([[move["bid"]] for move in moves], np.int16)
            known.see_bids(_danger(past["danger"]), bids)
            continue
        see_hand(past["direction"], past["hand"])
        taken = np.zeros_like(known.hands)
        for mover, move in enumerate(moves):
            if move["card"]:
                taken[_INDEX[move["card"]], mover] = 1
        known.see_picks(taken, np.array([[move["face"] == "up"] for move in moves]))
    see_hand(view["direction"], view["hand"])
    if view["danger"]:
        known.danger[:] = _danger(view["danger"])
    for owner, ship in enumerate(view["ships"]):
        for card in ship["damage"]:
            if cost := min(-cards.damage_vp[card], len(DAMAGE_COSTS)):
                known.damage[cost - 1, owner] += 1
    return known


def _danger(card: dict[str, Any]) -> Array:
    numbers = [card["kind"] == "fight", card["kind"] == "flight", *card["outcomes"]]
    return np.array(numbers, np.int16)[:, None, None]
