"""The API as gunicorn serves it."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import wait_for


def test_a_class_of_sixty_registers_and_downloads_at_once(live_ladder, farm):
    ladder = live_ladder(ladder_interval=0, rate_limits="on").start_parts()
    wait_for(lambda: ladder.finished() >= 20, "some replays")
    ladder.ok("PATCH", "ladder", {"paused": True}, by="admin")

    def until_all_are_greeted(view):
        return not all(bot.greetings for bot in bots)

    bots = [farm.add(f"bot-{n}", f"owner-{n}", hold=until_all_are_greeted) for n in range(60)]
    for bot in bots:
        ladder.account(bot.owner)
    with ThreadPoolExecutor(len(bots)) as pool:
        registered = pool.map(lambda bot: ladder.register(f"of-{bot.owner}", bot), bots)
        assert [bot["status"] for bot in registered] == ["active"] * 60
        downloads = pool.map(lambda _: ladder.call("GET", "replays"), bots)
        assert [reply.status for reply in downloads] == [200] * 60


def test_a_request_too_long_for_the_server_gets_a_problem_document(live_ladder):
    ladder = live_ladder().start_parts(workers=0)
    long_line = ladder.call("GET", "bots?cursor=" + "1" * 9000)
    long_header = ladder.call("GET", "bots", headers={"X-Note": "x" * 20_000})
    for reply, status in ((long_line, 414), (long_header, 431)):
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert reply.status == reply.json["status"] == status
        assert reply.json["detail"]
