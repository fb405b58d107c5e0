"""Rymd: a bot ladder for a card game of spaceships and dangers.

The names in `__all__` are the public Python API, described in docs/python-api.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rymd.bots.hosting import wsgi_app
    from rymd.bots.house import house_bot
    from rymd.errors import (
        CardSetError,
        IllegalMove,
        ReplayError,
        RymdError,
        UnknownBot,
        UnreadableFile,
        ViewError,
    )
    from rymd.game.card_files import load_cards
    from rymd.game.cards import CardSet
    from rymd.game.moves import Move
    from rymd.game.replay import read_replays, verify_replay
    from rymd.game.sampling import sample_game
    from rymd.game.state import Game
    from rymd.game.views import Bot, View, view_of

__all__ = [
    "Bot",
    "CardSet",
    "CardSetError",
    "Game",
    "IllegalMove",
    "Move",
    "ReplayError",
    "RymdError",
    "UnknownBot",
    "UnreadableFile",
    "View",
    "ViewError",
    "house_bot",
    "load_cards",
    "read_replays",
    "sample_game",
    "verify_replay",
    "view_of",
    "wsgi_app",
]

# Every command imports this package, so a name's module is loaded only when the name is used.
_HOMES = {
    "Bot": "game.views",
    "CardSet": "game.cards",
    "CardSetError": "errors",
    "Game": "game.state",
    "IllegalMove": "errors",
    "Move": "game.moves",
    "ReplayError": "errors",
    "RymdError": "errors",
    "UnknownBot": "errors",
    "UnreadableFile": "errors",
    "View": "game.views",
    "ViewError": "errors",
    "house_bot": "bots.house",
    "load_cards": "game.card_files",
    "read_replays": "game.replay",
    "sample_game": "game.sampling",
    "verify_replay": "game.replay",
    "view_of": "game.views",
    "wsgi_app": "bots.hosting",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'rymd' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"rymd.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
