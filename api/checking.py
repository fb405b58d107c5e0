"""Runs the check on a bot while its owner waits."""

import asyncio

from flask import abort
from werkzeug.exceptions import ServiceUnavailable

from api.context import service, session
from api.limits import client_key
from api.problems import problem
from rymd.referee.check import CheckFailed, check_bot
from rymd.referee.client import BotClient
from rymd.referee.clock import FairClock, TimeControl
from rymd.referee.faults import OwnTrouble


def run_check(url: str, owner: str | None, secret: str | None) -> str | None:
    """The greeting's version, or else a 422 that says what to change."""
    settings, cards = service().settings, service().cards
    control = TimeControl(settings.move_timeout_ms, settings.reserve_ms)

    async def check() -> str | None:
        async with BotClient(settings.allow_networks) as client:
            return await check_bot(client, url, owner, secret, cards, control, FairClock())

    with service().checks.held_by(client_key()):
        # No database connection waits on a bot.
        session().rollback()
        try:
            return asyncio.run(check())
        except OwnTrouble as trouble:
            raise ServiceUnavailable(f"The check could not be run: {trouble}.") from None
        except CheckFailed as failure:
            report = {
                "stage": failure.stage,
                "kind": failure.fault.kind,
                "message": failure.fault.message,
                "request": failure.request,
                "reply_excerpt": failure.fault.reply_excerpt,
            }
            abort(problem(422, str(failure), errors={"url": [str(failure)]}, check=report))
