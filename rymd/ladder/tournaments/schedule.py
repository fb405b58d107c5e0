"""When a tournament starts and repeats. Pure."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from rymd.ladder import times
from rymd.ladder.errors import Invalid
from rymd.text import printable

LATEST_BY = times.HOUR
"""A start this little in the past means now: clocks differ, and typing takes time."""
_LAST_YEAR = 9000
_CRON_HELP = "Give minute, hour, day, month and weekday, like `0 18 * * FRI`."


def zone_named(name: str) -> ZoneInfo:
    """In any letter case."""
    if (known := _zone_names().get(name.lower())) is None:
        shown = printable(name, 40)
        raise Invalid("timezone", f"`{shown}` is no time zone. Give one like Europe/Stockholm.")
    return ZoneInfo(known)


def start_time(moment: datetime | None, timezone: str, now: float) -> float:
    """A time with no offset is read in the zone, and no time at all is now."""
    if moment is None:
        return now
    if moment.year > _LAST_YEAR:
        raise Invalid("starts_at", f"The start must be before the year {_LAST_YEAR}.")
    start = moment.replace(tzinfo=moment.tzinfo or zone_named(timezone)).timestamp()
    if start < now - LATEST_BY:
        raise Invalid("starts_at", f"The start is in the past. It is now {times.rfc3339(now)}.")
    return start


def next_time(repeat: str, timezone: str, after: float) -> float:
    """A time that the clocks skip comes as they change, and one they repeat comes once."""
    if len(repeat.split()) != 5 or not repeat.isascii():
        raise Invalid("repeat", f"A cron line has five fields. {_CRON_HELP}")
    local = datetime.fromtimestamp(after, zone_named(timezone))
    try:
        # In an hour that repeats, the first candidates may lie in its first pass.
        moments = (moment.timestamp() for moment in CronSim(repeat, local))
        return next(moment for moment in moments if moment > after)
    except (CronSimError, ValueError) as error:
        raise Invalid("repeat", f"{printable(error, 60)} in the cron line. {_CRON_HELP}") from None
    except StopIteration:
        raise Invalid("repeat", "That cron line never comes round.") from None


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
