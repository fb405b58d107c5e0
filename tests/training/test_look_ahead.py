import numpy as np

from rymd import view_of
from rymd.bots.champion.features import inputs
from rymd.bots.champion.network import load_layers
from rymd.bots.champion.player import knowledge_of
from tests.support.house_games import random_positions
from training.look_ahead import searching_move, tables_of
from training.tables import STANDARD


def test_it_searches_from_the_real_position_and_makes_a_legal_move():
    layers = load_layers()
    for game in random_positions(3, 0):
        view = view_of(game, 1)
        copies = inputs(tables_of([game], copies=2).known).features[:, 2:4]
        assert np.all(copies == inputs(knowledge_of(view, STANDARD)).features[:, [1]])
        assert searching_move(layers, view) in view["legal"]
