"""What runs in the processes where house bots think."""

import multiprocessing
import os
import signal
import threading

from rymd.bots.house import THINKING_BOTS, house_bot
from rymd.game.cards import CardSet
from rymd.game.moves import Move
from rymd.game.views import Bot, View

_bots: dict[str, Bot] = {}


def begin(cards: CardSet) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    _bots.update({f"house-{name}": house_bot(name, cards) for name in THINKING_BOTS})


def move(name: str, view: View) -> Move:
    return _bots[name](view)


def _end_with_the_worker() -> None:
    if worker := multiprocessing.parent_process():
        worker.join()
        os._exit(0)
