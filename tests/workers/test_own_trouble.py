"""A real worker that is frozen, starved or cut off charges no bot for it."""

import signal
import time
from contextlib import closing

import pytest

from tests.support.farm import Farm
from tests.support.servers import wait_for
from tests.support.witnessed import Verdict, Witnesses, busy_ladder, come_to_rest, metrics, total


def freeze(process, seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)


def test_a_frozen_starved_and_overloaded_worker_charges_no_fault(live_ladder, farm):
    ladder = busy_ladder(live_ladder, lease_seconds=60, move_timeout_ms=2000, reserve_ms=0)
    [worker] = ladder.start_parts().workers
    bots = Witnesses(ladder, farm).add(4, max_concurrent=1)

    # The replies are still to come when it thaws, later than the clock allows.
    held = bots.hold_mid_match()
    freeze(worker, 3)
    time.sleep(0.1)
    bots.release()
    assert not bots.played_again(held)

    # Far more work than it can do on the sliver of a core that it gets.
    for name in bots.bots:
        ladder.ok("PATCH", f"bots/{name}", {"max_concurrent": 32}, by="admin")
    wait_for(lambda: ladder.get("ladder")["matches"]["running"] > 20, "many matches at once")
    for _ in range(25):
        freeze(worker, 0.2)
        time.sleep(0.001)

    assert bots.verdict() == Verdict()
    assert total(metrics(ladder), "rymd_match_restarts_total") == 0


def test_a_worker_that_thaws_after_its_lease_records_nothing(live_ladder, storage, farm):
    ladder = busy_ladder(live_ladder, storage).start_parts()
    [frozen] = ladder.workers
    bots = Witnesses(ladder, farm).add(4, max_concurrent=1)
    held = bots.hold_mid_match()

    def frozen_without_the_lock():
        frozen.send_signal(signal.SIGCONT)
        time.sleep(0.05)
        frozen.send_signal(signal.SIGSTOP)
        return ladder.call("PATCH", "ladder", {"paused": False}, by="admin").status == 200

    wait_for(frozen_without_the_lock, "a write while the worker is frozen")
    bots.release()
    second = ladder.start("worker")
    assert bots.played_again(held) == held
    bots.note_results()

    frozen.send_signal(signal.SIGCONT)
    second.terminate()
    assert second.wait(30) == 0
    bots.wait_for_matches()
    assert bots.verdict() == Verdict()


def test_a_worker_that_loses_its_network_moves_no_rating(live_ladder, farm):
    ladder = busy_ladder(live_ladder, table_size=2, move_timeout_ms=2000, reserve_ms=0)
    bots = Witnesses(ladder.start_parts(), farm).add(4)
    bots.wait_for_matches()
    notes = {name: bot.hold for name, bot in bots.bots.items()}

    # Packets vanish: greetings and moves alike get no reply.
    for name, bot in bots.bots.items():
        bot.hold = lambda view, note=notes[name]: note(view) if view else bots.holding
    bots.hold_mid_match()
    wait_for(lambda: "network" in (ladder.get("ladder")["reason"] or ""), "the ladder to say why")
    assert "network" in ladder.call("GET", "/readyz").json["detail"]
    bots.release()
    ladder.wait_until_ready()
    bots.wait_for_matches()
    assert bots.verdict() == Verdict()

    # An outage that lasts takes the bots offline, with their ratings as they were.
    for bot in bots.bots.values():
        bot.down = True
    ladder.ok("PATCH", "ladder", {"paused": False}, by="admin")
    wait_for(lambda: ladder.get("ladder")["bots"]["active"] < 2, "the bots to go offline")
    for bot in bots.bots.values():
        bot.down = False
    wait_for(lambda: ladder.get("ladder")["bots"]["active"] == 4, "the bots to come back")
    bots.wait_for_matches()
    come_to_rest(ladder)
    assert not any(seat["forfeit"] for match in ladder.items("matches") for seat in match["seats"])


@pytest.mark.parametrize("tables", [1, 2])
def test_a_short_silence_is_excused_only_if_it_strikes_other_tables_too(live_ladder, farm, tables):
    ladder = live_ladder(ladder_interval="off", move_timeout_ms=5000, reserve_ms=0).serve()
    owners = ["ada", "bea", "cy", "di"][: 2 * tables]

    def all_have_reached(step):
        return all(bot.views[-1]["step"] >= step and bot.views[2:] for bot in farm.bots.values())

    def withheld(view):
        """The tables come to step 6 together, and get no answer there on their first attempt."""
        if not view or view["match"]["id"] == "check" or view["match"]["attempt"] > 1:
            return False
        return view["step"] == 6 or (view["step"] == 5 and not all_have_reached(5))

    for owner in owners:
        ladder.register(f"{owner}-1", farm.add(owner, owner, hold=withheld))
    pairs = zip(owners[::2], owners[1::2], strict=True)
    matches = [ladder.ok("POST", "matches", {"bots": [f"{a}-1", f"{b}-1"]}, by=a) for a, b in pairs]

    wait_for(lambda: ladder.finished() == tables, "the matches")
    replays = [ladder.get(f"matches/{match['id']}/replay") for match in matches]
    faults = [(fault["step"], fault["kind"]) for replay in replays for fault in replay["faults"]]
    assert faults == ([(6, "timeout")] * 2 if tables == 1 else [])
    assert {bot.views[-1]["match"]["attempt"] for bot in farm.bots.values()} == {tables}


def test_entrants_whose_hosts_refuse_connections_soon_forfeit(live_ladder):
    ladder = live_ladder(ladder_interval="off").serve()
    final = {"name": "Final", "format": "knockout", "games": 1, "entrants": ["ada-1", "bea-1"]}
    with closing(Farm()) as hosts:
        for owner in ("ada", "bea"):
            ladder.register(f"{owner}-1", hosts.add(owner, owner))
        ladder.ok("POST", "matches", {"bots": final["entrants"]}, by="ada")
        wait_for(ladder.finished, "a match while they answer")
    path = f"tournaments/{ladder.ok('POST', 'tournaments', final, by='admin')['id']}"
    wait_for(lambda: ladder.get(path)["status"] == "finished", "the tournament")
    assert [row["forfeits"] for row in ladder.get(path)["standings"]] == [1, 1]
    assert total(metrics(ladder), "rymd_match_restarts_total") == 2
