"""Unrated matches that an owner asks for."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rymd.ladder import quotas, times
from rymd.ladder.accounts import Caller
from rymd.ladder.bots import find_bot
from rymd.ladder.errors import Conflict, Forbidden, Invalid, NotFound
from rymd.ladder.matches import add_matches
from rymd.ladder.models import UNFINISHED, Bot, Match
from rymd.settings import Settings

UNFINISHED_AN_ACCOUNT = 20


def create_challenge(
    session: Session, settings: Settings, caller: Caller, names: Sequence[str]
) -> Match:
    try:
        bots = [find_bot(session, name) for name in names]
    except NotFound as error:
        raise Invalid("bots", str(error)) from None
    if len({bot.id for bot in bots}) < len(bots):
        raise Invalid("bots", "A bot can take only one seat.")
    if not any(caller.owns(bot) for bot in bots):
        raise Forbidden("At least one of the bots must be yours.")
    now = times.now()
    for bot in bots:
        _refuse_if_unavailable(bot, caller, now, settings.ladder_interval is not None)
    waiting = select(func.count()).where(
        Match.status.in_(UNFINISHED), Match.challenger_id == caller.account_id
    )
    if not caller.admin and session.scalars(waiting).one() >= UNFINISHED_AN_ACCOUNT:
        raise Conflict(f"You have {UNFINISHED_AN_ACCOUNT} unfinished challenges. Wait for one.")
    for bot in bots:
        if not caller.owns(bot):
            quotas.spend(bot, now, challenge=True)
    table = [bot.id for bot in bots]
    [match_id] = add_matches(
        session, [table], kind="challenge", rated=False, challenger_id=caller.account_id
    )
    return session.get_one(Match, match_id)


def _refuse_if_unavailable(bot: Bot, caller: Caller, now: float, ladder_is_on: bool) -> None:
    own = caller.owns(bot)
    if bot.status in ("retired", "banned") or (bot.status != "active" and not own):
        raise Invalid("bots", f"{bot.name} is {bot.status}.")
    if not own and not bot.accepts_challenges:
        raise Forbidden(f"{bot.name} does not accept challenges.")
    if not own and not quotas.may_be_challenged(bot, now, ladder_is_on):
        raise Conflict(f"{bot.name} has no room left in its daily limit of matches (by UTC day).")
