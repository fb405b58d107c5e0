import json
from pathlib import Path

import pytest

from rymd.game.state import Game

GAMES = [
    json.loads(line)
    for line in Path(__file__).with_name("worked-games.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("worked", GAMES, ids=[game["shows"] for game in GAMES])
def test_a_worked_game_deals_plays_and_scores_as_recorded(worked):
    game = Game(len(worked["ships"]), worked["seed"])
    assert [list(hand) for hand in game.hands] == worked["start"]["hands"]
    assert game.direction == worked["start"]["direction"]
    assert [danger.id for danger in game.deal.dangers[:3]] == worked["start"]["dangers"]

    for moves in worked["steps"]:
        game.play(moves)

    assert game.over
    ships = [{"cards": s.cards, "fuel": s.fuel, "damage": s.damage} for s in game.ships]
    assert ships == worked["ships"]
    assert game.scores() == [result["score"] for result in worked["result"]]
    assert game.places() == [result["place"] for result in worked["result"]]
    assert game.breakdowns() == [result["breakdown"] for result in worked["result"]]
