"""How long the pages take to render, on a small ladder and on a huge one.

The history is made up in SQL, with house-random at every table, so that its ledger is as long
as any can be.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from sqlalchemy import text

from api.app import create_app
from rymd.bots.house import HOUSE_BOTS
from rymd.game.cards import standard_cards
from rymd.game.replay import record_of
from rymd.game.state import Game
from rymd.ladder import database, setup
from rymd.ladder.replays import pack_record, store_card_set
from rymd.settings import Settings

RUNS = 21
PATHS = ("/", "/?q=bot-1", "/bots/house-random", "/matches/1")
UP_TO = "WITH RECURSIVE up(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < {}) "
HISTORY = (
    UP_TO.format(":bots") + "INSERT INTO accounts (id, name, name_key, created_at) "
    "SELECT i, 'owner-' || i, 'owner-' || i, 0 FROM up",
    "INSERT INTO bots ({copied}, name, name_key, owner_id, elo) "
    "SELECT {from_house}, 'bot-' || a.id, 'bot-' || a.id, a.id, 1000 + a.id * 37 % 1000 "
    "FROM accounts a, bots b WHERE b.id = 1",
    "UPDATE bots SET n = 100, games = CASE id WHEN 1 THEN :matches ELSE 100 END",
    UP_TO.format(":matches") + "INSERT INTO matches "
    "(id, kind, status, rated, created_at, finished_at, sequence, attempt, crashes) "
    "SELECT i, 'ladder', 'finished', 1, i, i, i, 1, 0 FROM up",
    UP_TO.format(4) + "INSERT INTO seats (match_id, number, bot_id, sequence, version, score, "
    "place, forfeit, n, elo_before, elo_after, variance_after, games_after, wins_after) "
    "SELECT id, i - 1, CASE i WHEN 1 THEN 1 ELSE :house + 1 + (3 * id + i) % :bots END, id, 1, "
    "30, i, 0, id, 1500, 1490 + id % 20, 400, id, 0 FROM matches CROSS JOIN up",
    "INSERT INTO head_to_head SELECT 1, id, id % 7, 1, 2 FROM bots WHERE id > 1",
    "INSERT INTO replays VALUES (1, :cards, :record)",
    "UPDATE ladder SET sequence = :matches, counts = json_object('rated_seats', 4 * :matches)",
)


def make_history(settings: Settings, bots: int, matches: int) -> None:
    setup.migrate(settings)
    game = Game(4, "pages")
    game.play_out()
    with (
        setup.opened(settings) as engine,
        database.open_session(engine) as session,
        database.locked(session),
    ):
        own = ("id", "name", "name_key", "owner_id", "elo")
        columns = session.scalars(text("SELECT name FROM pragma_table_info('bots')"))
        copied = [name for name in columns if name not in own]
        lists = {"copied": ", ".join(copied), "from_house": ", ".join(f"b.{c}" for c in copied)}
        values = {
            "bots": bots,
            "matches": matches,
            "house": len(HOUSE_BOTS),
            "cards": store_card_set(session, standard_cards()),
            "record": pack_record(record_of(game, "pages", [], {})),
        }
        for statement in HISTORY:
            session.execute(text(statement.format(**lists)), values)


def median_ms(client, urls: list[str], etag: str = "") -> float:
    seconds = []
    for url in urls:
        start = time.process_time()
        reply = client.get(url, headers={"Accept-Encoding": "gzip", "If-None-Match": etag})
        seconds.append(time.process_time() - start)
        assert reply.status_code == (304 if etag else 200)
    return 1000 * statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=10_000)
    parser.add_argument("--matches", type=int, default=1_000_000)
    wanted = parser.parse_args()
    for bots, matches in ((100, 1000), (wanted.bots, wanted.matches)):
        with tempfile.TemporaryDirectory() as folder:
            settings = Settings(data=Path(folder), rate_limits=False)
            make_history(settings, bots, matches)
            client = create_app(settings).test_client()
            print(f"{bots:,} bots, {matches:,} matches. Median ms of CPU: rendered, kept, 304")
            for path in PATHS:
                # An address of its own each time, since a rendered page is kept by its address.
                unseen = [f"{path}{'&' if '?' in path else '?'}run={run}" for run in range(RUNS)]
                rendered, kept = median_ms(client, unseen), median_ms(client, [path] * RUNS)
                unchanged = median_ms(client, [path] * RUNS, client.get(path).headers["ETag"])
                print(f"  {path:20} {rendered:6.1f} {kept:6.1f} {unchanged:6.1f}")


if __name__ == "__main__":
    main()
