"""Does looking a step ahead beat the bare network? python -m training.look_ahead

The searching bot tries the network's favourite moves in sampled games, lets the network move for
the rivals, and asks the critic about the positions that follow.
"""

import random
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from rymd import Bot, Game, Move, View, sample_game
from rymd.bots.champion.features import inputs
from rymd.bots.champion.knowledge import CARDS, Array
from rymd.bots.champion.network import WEIGHTS, activations, draw, load_layers, policy
from rymd.bots.champion.player import knowledge_of, network_move, spelled, temperature
from rymd.bots.reading import dice
from rymd.game.cards import STEPS
from rymd.game.state import PickStep
from rymd.game.views import Views
from training.duel import WEIGHTS_FILE, elo_with_interval
from training.self_play import table_values
from training.tables import STANDARD, Deals, Tables

SAMPLES, CANDIDATES = 32, 3
# Moves that the network gives less chance than this are not tried.
LEAST_CHANCE = 0.02
# How much the network's own liking for a move counts beside the noisy value found for it.
TRUST = 0.005

_INDEX = {card: index for index, card in enumerate(CARDS)}


def searching_move(layers: list[Array], view: View) -> Move:
    seat = view["seat"]
    own = inputs(knowledge_of(view, STANDARD))
    chances = policy(activations(layers, own.features[:, seat])[-1], own.legal[:, seat])
    tried = [move for move in np.argsort(-chances)[:CANDIDATES] if chances[move] >= LEAST_CHANCE]
    if len(tried) < 2:
        return network_move(layers, STANDARD, view)
    rng = random.Random(dice(view))
    tables = tables_of([sample_game(view, rng) for _ in range(SAMPLES)], copies=len(tried))
    known, seen = tables.known, inputs(tables.known)
    # Every candidate meets the same samples and the same moves from the rivals.
    columns = np.arange(known.fuel.size).reshape(known.seats, len(tried), SAMPLES)
    once = columns[:, 0].ravel()
    outputs = activations(layers, seen.features[:, once])[-1]
    luck = np.array([rng.random() for _ in once])
    replies = draw(policy(outputs, seen.legal[:, once], temperature(known)), luck)
    moves = replies.reshape(known.seats, 1, SAMPLES).repeat(len(tried), 1)
    moves[seat] = np.array(tried)[:, None]
    tables.play(moves.ravel(), seen.cards)
    if known.step == STEPS:
        scores = known.scores()[1]
        values = np.sign(scores[seat] - scores).sum(0) / (known.seats - 1)
    else:
        values = table_values(activations(layers, inputs(known).features)[-1], known.around)[seat]
    worth = values.reshape(len(tried), SAMPLES).mean(1) + TRUST * np.log(chances[tried])
    return spelled(own, seat, tried[worth.argmax()])


def tables_of(games: Sequence[Game], copies: int) -> Tables:
    """The games, all at one step, as tables. Later coins are those of the first game."""

    def columns(rows: list[list[int]]) -> Array:
        return np.tile(np.array(rows).T, copies)

    deals = Deals(
        columns([[_INDEX[card] for card in game.deal.space] for game in games]),
        columns([[STANDARD.dangers.index(card) for card in game.deal.dangers] for game in games]),
        columns([[-STANDARD.damage_vp[card] for card in game.deal.damage] for game in games]),
        games[0].deal.directions,
    )
    tables = Tables(games[0].seats, deals)
    for steps in zip(*(game.past for game in games), strict=True):
        if picks := [step.picks for step in steps if isinstance(step, PickStep)]:
            cards = columns([[_INDEX[card] for card, _ in row] for row in picks])
            tables.pick(cards, columns([[up for _, up in row] for row in picks]))
        else:
            tables.bid(columns([step.bids for step in steps]))
    return tables


def share_beaten(new: Bot, old: Bot, seats: int, seed: str) -> float:
    """One deal, played twice with the bots' seats swapped."""
    signs = []
    for side in (0, 1):
        game = Game(seats, seed)
        views = Views(game)
        while not game.over:
            game.play([(new, old)[(seat + side) % 2](views.of(seat)) for seat in range(seats)])
        scores = np.array(game.scores())
        signs.append(np.sign(scores[side::2, None] - scores[1 - side :: 2]).mean())
    return float(np.mean(signs) + 1) / 2


@click.command(help=__doc__)
@click.option("--weights", default=WEIGHTS, type=WEIGHTS_FILE)
@click.option("--seats", default=4, type=click.IntRange(2, 4), show_default=True)
@click.option("--deals", default=500, type=click.IntRange(2), show_default=True)
def main(weights: Path, seats: int, deals: int) -> None:
    layers = load_layers(weights)
    bots = partial(searching_move, layers), partial(network_move, layers, STANDARD)
    shares = np.array([share_beaten(*bots, seats, f"look {deal}") for deal in range(deals)])
    print(f"{elo_with_interval(shares)}, in {time.process_time():.0f} CPU s")


if __name__ == "__main__":
    main()
