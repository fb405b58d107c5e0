import signal
import sys
from pathlib import Path

import pytest

from tests.support.servers import free_port, wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "bot.py"


def test_a_newcomer_gets_a_rank_and_a_replay_and_keeps_them_over_a_restart(live_ladder, storage):
    ladder = live_ladder(storage, ladder_interval=3, allow_networks=None, rate_limits=None)
    workers = 2 if storage else 1
    ladder.serve(workers)
    assert f"{ladder.url}/api/v1/bots" in ladder.log
    port = free_port()
    ladder.start("--owner", "ada", "--port", port, program=(sys.executable, EXAMPLE))
    ladder.account("ada")
    bot = {"name": "ada-1", "url": f"http://127.0.0.1:{port}"}
    wait_for(lambda: ladder.call("POST", "bots", bot, by="ada").status == 201, "the check", every=1)

    wait_for(lambda: ladder.get("bots/ada-1")["rank"], "a rank", seconds=180, every=0.5)

    assert ladder.get("bots/ada-1/faults", by="ada")["items"] == []
    match = ladder.get("matches?bot=ada-1")["items"][0]
    replay = ladder.folder / "replay.json"
    replay.write_bytes(ladder.call("GET", f"matches/{match['id']}/replay").body)
    assert ladder.run("replay", "verify", replay).returncode == 0

    ladder.ok("PATCH", "ladder", {"paused": True}, by="admin")
    wait_for(lambda: ladder.get("ladder")["matches"]["running"] == 0, "the last match")
    before = ladder.get("leaderboard")
    ladder.server.send_signal(signal.SIGINT)
    assert ladder.server.wait(30) == 0
    with pytest.raises(ConnectionRefusedError):
        ladder.get("ladder")
    ladder.serve(workers)
    assert ladder.get("leaderboard") == before
    assert ladder.audit()["matches"] >= 30
    assert "Traceback" not in ladder.log
