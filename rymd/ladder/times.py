"""The database keeps times as Unix seconds, to the microsecond; users see RFC 3339."""

import time
from datetime import UTC, datetime

HOUR = 3600.0
DAY = 24 * HOUR


def now() -> float:
    return round(time.time(), 6)


def rfc3339(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
