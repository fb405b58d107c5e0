"""Registering, finding and changing bots. Functions that change things run under `locked`."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rymd.bots.house import HOUSE_BOTS
from rymd.game.scoring import LINES
from rymd.ladder import latency, times
from rymd.ladder.accounts import Caller
from rymd.ladder.errors import Conflict, Forbidden, NotFound
from rymd.ladder.models import UNLISTED, Bot, Version
from rymd.ladder.names import HOUSE_PREFIX, name_key, new_name
from rymd.ladder.paging import Page, newest_first
from rymd.ladder.statuses import set_status
from rymd.ladder.versions import new_version, note_greeting
from rymd.text import printable

BOTS_AN_ACCOUNT = 10
_PREFERENCES = ("description", "max_concurrent", "max_matches_per_day", "accepts_challenges")


def find_bot(session: Session, name: str) -> Bot:
    bot = session.scalar(select(Bot).filter_by(name_key=name_key(name)))
    if bot is None:
        raise NotFound(f"There is no bot named {printable(name, 40)}.")
    return bot


def find_own_bot(session: Session, name: str, caller: Caller) -> Bot:
    bot = find_bot(session, name)
    if not caller.owns(bot):
        raise Forbidden(f"{bot.name} is not your bot.")
    return bot


def find_unbanned_bot(session: Session, name: str, caller: Caller) -> Bot:
    bot = find_own_bot(session, name, caller)
    if bot.status == "banned" and not caller.admin:
        raise Forbidden(f"{bot.name} is banned. Only the admin can change it.")
    return bot


def find_bot_to_change(session: Session, name: str, caller: Caller) -> Bot:
    bot = find_unbanned_bot(session, name, caller)
    if bot.status == "retired":
        raise Conflict(f"{bot.name} is retired. Register a new bot under another name.")
    return bot


def list_bots(session: Session, limit: int, cursor: int | None) -> Page[Bot]:
    return newest_first(session, select(Bot).where(Bot.tier != UNLISTED), Bot.id, limit, cursor)


def bots_of(session: Session, account_id: int) -> Sequence[Bot]:
    query = select(Bot).where(Bot.owner_id == account_id, Bot.status != "retired")
    return session.scalars(query.order_by(Bot.id.desc())).all()


def refuse_if_no_room(session: Session, owner_id: int, name: str) -> None:
    """The reasons to refuse a new bot that need no call to it."""
    if session.scalar(select(Bot.id).filter_by(name_key=name_key(new_name(name)))):
        raise Conflict(f"The bot name {name.strip()} is taken.")
    owned = select(func.count()).where(Bot.owner_id == owner_id, Bot.status != "retired")
    if session.scalars(owned).one() >= BOTS_AN_ACCOUNT:
        raise Conflict(f"An account has at most {BOTS_AN_ACCOUNT} bots. Retire one first.")


def register_bot(
    session: Session, owner_id: int, fields: Mapping[str, Any], label: str | None
) -> Bot:
    """Adds a bot that has passed the check. `fields` has its name, url and secret."""
    refuse_if_no_room(session, owner_id, fields["name"])
    return _add_bot(
        session,
        new_name(fields["name"]),
        fields.get("status", "active"),
        owner_id=owner_id,
        url=fields["url"],
        secret=fields["secret"],
        version_label=label,
        **{key: fields[key] for key in _PREFERENCES if key in fields},
    )


def change_bot(session: Session, bot: Bot, fields: Mapping[str, Any]) -> None:
    quota_before = bot.max_matches_per_day
    for key in _PREFERENCES:
        if key in fields:
            setattr(bot, key, fields[key])
    if bot.max_matches_per_day != quota_before:
        bot.due_at = min(bot.due_at, times.now())
    if "status" in fields:
        set_status(session, bot, fields["status"])


def passed_check(session: Session, bot: Bot, url: str, label: str | None) -> None:
    """Notes a passed check. At a new URL, that is one new version whatever the label."""
    if url != bot.url:
        bot.url = url
        new_version(session, bot, label)
    note_greeting(session, bot, label)
    if bot.status == "offline":
        set_status(session, bot, "active")


def seat_house_bots(session: Session, wanted: bool) -> None:
    """Turning house bots off retires them, so that turning them on again keeps their ratings."""
    known = {bot.name: bot for bot in session.scalars(select(Bot).filter_by(owner_id=None))}
    for name in (HOUSE_PREFIX + short for short in HOUSE_BOTS):
        bot = known.get(name)
        if bot is None and wanted:
            _add_bot(session, name, "active", description="A house bot.")
        elif bot is not None and (not wanted or bot.status == "retired"):
            set_status(session, bot, "active" if wanted else "retired")


def _add_bot(session: Session, name: str, status: str, **columns: Any) -> Bot:
    now = times.now()
    bot = Bot(
        name=name,
        name_key=name_key(name),
        created_at=now,
        line_totals=[0] * len(LINES),
        latency=latency.empty(),
        **columns,
    )
    set_status(session, bot, status)
    session.flush()
    session.add(Version(bot_id=bot.id, number=1, label=bot.version_label, created_at=now))
    return bot
