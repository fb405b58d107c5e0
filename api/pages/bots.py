"""/bots/{name}"""

from typing import Any

from flask import Blueprint, Response

from api.context import session
from api.pages.charts import RatingChart, Scale
from api.pages.rendering import number_asked, page_if_changed
from rymd.game.scoring import LINES
from rymd.ladder import elo
from rymd.ladder.bots import find_bot
from rymd.ladder.database import ladder_row
from rymd.ladder.matches import list_matches
from rymd.ladder.overview import rating_course
from rymd.ladder.standings import ranks_of
from rymd.ladder.stats import stats_of

blueprint = Blueprint("bots", __name__)

MATCHES = 12
_LINE_ART = {line: line.removesuffix("s") for line in LINES} | {"robots": "robot-head"}


@blueprint.get("/bots/<name>")
def show(name: str) -> Response:
    before = number_asked("before", big=True)
    ladder, bot = ladder_row(session()), find_bot(session(), name)
    matches = list_matches(session(), bot=bot, limit=MATCHES, cursor=before)

    def load() -> dict[str, Any]:
        stats, course = stats_of(session(), bot), rating_course(session(), bot)
        means = [*stats["mean_score"].values(), *stats["field_mean_score"].values()]
        return {
            "bot": bot,
            "rank": ranks_of(session(), [bot]).get(bot.id),
            "stats": stats,
            # On PostgreSQL a first match can land between two of these queries.
            "chart": RatingChart(course, stats["by_version"]) if bot.games and course else None,
            "points": Scale.around([0, *(mean or 0 for mean in means)]),
            "line_art": _LINE_ART,
            "matches": matches,
            "paged": before is not None,
            "provisional_matches": elo.PROVISIONAL_MATCHES,
        }

    listed = [(match.id, match.status) for match in matches.items]
    stamp = ladder.revision, bot.version, bot.description, listed
    return page_if_changed("bot", stamp, load)
