"""/matches/{id}"""

from typing import Any

from flask import Blueprint, Response, request, url_for

from api.context import PREFIX, session
from api.pages.rendering import page_if_changed
from rymd.ladder.matches import find_match
from rymd.ladder.replays import replay_of
from rymd.viewer.markup import viewer_markup

blueprint = Blueprint("matches", __name__)


@blueprint.get("/matches/<match_id>")
def show(match_id: str) -> Response:
    match = find_match(session(), match_id)

    def load() -> dict[str, Any]:
        if match.status != "finished":
            return {"match": match, "viewer": None}
        replay = replay_of(session(), match)
        download_url = f"{request.script_root}{PREFIX}/matches/{match.id}/replay"
        viewer = viewer_markup(
            replay, download_url, lambda name: url_for("pages.bots.show", name=name)
        )
        return {"match": match, "viewer": viewer, "seed": replay["seed"]}

    return page_if_changed("match", (match.status, match.finished_at), load)
