"""A real worker that is frozen, starved or cut off charges no bot for it."""

import signal
import time
from functools import partial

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


def test_a_silence_that_is_over_before_the_probe_costs_nobody_a_fault(live_ladder, farm):
    ladder = live_ladder(ladder_interval="off", move_timeout_ms=3000, reserve_ms=0).serve()

    def silent_at_step_6(bot, view):
        bot.delay = 4 if (view["match"]["attempt"], view["step"]) == (1, 5) else 0
        return view["legal"][0]

    for owner in ("ada", "bea"):
        bot = farm.add(owner, owner)
        bot.move = partial(silent_at_step_6, bot)
        ladder.register(f"{owner}-1", bot)
    match = ladder.ok("POST", "matches", {"bots": ["ada-1", "bea-1"]}, by="ada")["id"]

    wait_for(ladder.finished, "the match")
    assert ladder.get(f"matches/{match}/replay")["faults"] == []
    assert farm.bots["ada"].views[-1]["match"]["attempt"] == 2
