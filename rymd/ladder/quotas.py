"""`max_matches_per_day`: ladder matches and others' challenges, counted by UTC day."""

from rymd.ladder.models import Bot
from rymd.ladder.times import DAY


def may_play(bot: Bot, now: float) -> bool:
    most = bot.max_matches_per_day
    return most is None or bot.quota_day != now // DAY or bot.quota_matches < most


def may_be_challenged(bot: Bot, now: float, ladder_is_on: bool) -> bool:
    """Others get half the quota at most, so that they cannot keep a bot from rated play."""
    if bot.max_matches_per_day is None or not ladder_is_on:
        return may_play(bot, now)
    so_far = bot.quota_challenges if bot.quota_day == now // DAY else 0
    return may_play(bot, now) and so_far < bot.max_matches_per_day // 2


def spend(bot: Bot, now: float, challenge: bool = False) -> None:
    if bot.max_matches_per_day is None:
        return
    if bot.quota_day != now // DAY:
        bot.quota_day, bot.quota_matches, bot.quota_challenges = int(now // DAY), 0, 0
    bot.quota_matches += 1
    bot.quota_challenges += challenge


def refund(bot: Bot) -> None:
    bot.quota_matches = max(0, bot.quota_matches - 1)


def shortest_gap(bot: Bot) -> float:
    return DAY / bot.max_matches_per_day if bot.max_matches_per_day else 0.0


def next_day(now: float) -> float:
    return (now // DAY + 1) * DAY
