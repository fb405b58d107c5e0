"""The ladder's own functions on a real database, with a test standing in for the worker."""

import random
import secrets
from dataclasses import replace

from sqlalchemy import select

from rymd.bots.signing import new_secret
from rymd.game.cards import standard_cards
from rymd.game.replay import record_of
from rymd.game.state import Game
from rymd.ladder import accounts, bots
from rymd.ladder.database import locked
from rymd.ladder.exchange import News, Wants, exchange
from rymd.ladder.models import Account
from rymd.ladder.replays import store_card_set
from rymd.ladder.results import Played
from rymd.referee.match import Outcome


def played(claim, forfeits=(), seed=None):
    """A game of random moves at the claimed table. Absent bots and those named forfeit."""
    seed = seed or secrets.token_hex(32)
    game, rng = Game(len(claim.seats), seed), random.Random(seed)
    gone = {n: 0 for n, seat in enumerate(claim.seats) if seat.absent or seat.name in forfeits}
    while not game.over:
        seats = range(game.seats)
        game.play([game.default_move(n) if n in gone else rng.choice(game.legal(n)) for n in seats])
    return Played(claim, Outcome(record_of(game, seed, [], gone), [], [[0.01]] * game.seats))


class Desk:
    def __init__(self, session, settings):
        self.session, self.settings = session, settings
        with locked(session):
            self.card_set_id = store_card_set(session, standard_cards())

    def configure(self, **settings):
        self.settings = replace(self.settings, **settings)
        with locked(self.session):
            bots.seat_house_bots(self.session, self.settings.house_bots)

    def add_bot(self, name, owner=None, established=False, **fields):
        """A bot that is never dialled. An established one skips its 30 matches, failing audits."""
        owner = owner or f"{name}-owner"
        with locked(self.session):
            account = self.session.scalar(select(Account).filter_by(name=owner))
            account = account or accounts.create_account(self.session, owner)[0]
            self.session.flush()
            fields |= {"name": name, "url": f"http://{name}.invalid/", "secret": new_secret()}
            bot = bots.register_bot(self.session, account.id, fields, "1")
            bot.n = 30 if established else 0
        return bot

    def bot(self, name):
        self.session.rollback()
        self.session.expire_all()
        return bots.find_bot(self.session, name)

    def exchange(self, news=None, **wants):
        return exchange(
            self.session, self.settings, "worker", self.card_set_id, news or News(), Wants(**wants)
        )

    def claim(self, room=100):
        return self.exchange(matches=room).claims

    def finish(self, claims, forfeits=()):
        self.exchange(News(played=[played(claim, forfeits) for claim in claims]))

    def play(self, matches):
        """Plays that many ladder matches, which needs bots that are due."""
        while matches > 0:
            claims = self.claim(matches)
            assert claims, "no match could be seated"
            self.finish(claims)
            matches -= len(claims)
