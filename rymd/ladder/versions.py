"""A bot's versions. A new one makes the rating move quickly again, at most once an hour."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from rymd.ladder import elo, times
from rymd.ladder.database import standings_changed
from rymd.ladder.models import Bot, Version


def note_greeting(session: Session, bot: Bot, label: str | None) -> None:
    bot.greeted_at = times.now()
    if label != bot.version_label:
        new_version(session, bot, label)


def new_version(session: Session, bot: Bot, label: str | None) -> None:
    now = times.now()
    bot.version, bot.version_label = bot.version + 1, label
    session.add(Version(bot_id=bot.id, number=bot.version, label=label, created_at=now))
    if bot.reset_at is not None and now < bot.reset_at + times.HOUR:
        bot.reset_due_at = bot.reset_at + times.HOUR
    else:
        _reset(session, bot)


def apply_due_resets(session: Session) -> None:
    for bot in session.scalars(select(Bot).where(Bot.reset_due_at <= times.now())).all():
        _reset(session, bot)


def _reset(session: Session, bot: Bot) -> None:
    now = times.now()
    version = session.get_one(Version, (bot.id, bot.version))
    version.reset_at, version.reset_after_games = now, bot.games
    bot.n, bot.variance = 0, elo.variance_after_reset(bot.variance)
    bot.reset_at, bot.reset_due_at = now, None
    if bot.status == "active" and bot.max_matches_per_day is None:
        bot.due_at = now
    standings_changed(session)
