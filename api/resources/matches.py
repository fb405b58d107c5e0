"""/matches"""

from typing import Any

from marshmallow import Schema, fields, validate

from api import limits
from api.auth import caller, token_required
from api.context import service, session
from api.parsing import Blueprint, PageQuery, Text, Time, page_of
from rymd.game.cards import MAX_SEATS, MIN_SEATS
from rymd.ladder import matches
from rymd.ladder.bots import find_bot
from rymd.ladder.challenges import create_challenge
from rymd.ladder.database import locked
from rymd.ladder.tournaments.reports import find_tournament

blueprint = Blueprint("matches", "Matches and challenges")


class ChallengeSchema(Schema):
    bots = fields.List(
        Text(64),
        required=True,
        validate=validate.Length(MIN_SEATS, MAX_SEATS),
        metadata={"description": "In seat order.", "examples": [["ada-1", "house-planner"]]},
    )


class MatchFilter(Schema):
    bot = Text(64)
    tournament = Text(64)


class MatchQuery(PageQuery, MatchFilter):
    status = fields.String(validate=validate.OneOf(matches.STATUSES))


class SeatSchema(Schema):
    bot = fields.String(required=True, attribute="bot.name")
    version = fields.Integer(required=True, allow_none=True)
    score = fields.Integer(required=True, allow_none=True)
    place = fields.Integer(required=True, allow_none=True)
    forfeit = fields.Boolean(required=True, allow_none=True)
    k = fields.Float(required=True, allow_none=True)
    elo_before = fields.Float(required=True, allow_none=True)
    elo_after = fields.Float(required=True, allow_none=True)


class MatchSchema(Schema):
    id = fields.String(required=True)
    kind = fields.String(required=True, validate=validate.OneOf(matches.KINDS))
    status = fields.String(required=True, validate=validate.OneOf(matches.STATUSES))
    reason = fields.String(required=True, allow_none=True)
    rated = fields.Boolean(required=True)
    tournament = fields.String(required=True, allow_none=True, attribute="tournament_id")
    created_at = Time(required=True)
    finished_at = Time(required=True, allow_none=True)
    seats = fields.List(fields.Nested(SeatSchema), required=True, attribute="public_seats")


def tournament_id_in(query: dict[str, Any]) -> int | None:
    return find_tournament(session(), query["tournament"]).id if "tournament" in query else None


@blueprint.post("/matches")
@token_required
@limits.limiter.limit(limits.CHALLENGES)
@blueprint.arguments(ChallengeSchema)
@blueprint.response(202, MatchSchema)
def challenge(body: dict[str, Any]) -> Any:
    """Queue an unrated match with at least one bot of yours"""
    with locked(session()):
        return create_challenge(session(), service().settings, caller(), body["bots"])


@blueprint.get("/matches")
@blueprint.arguments(MatchQuery, location="query")
@blueprint.response(200, page_of(MatchSchema))
def list_matches(query: dict[str, Any]) -> Any:
    """List matches"""
    return matches.list_matches(
        session(),
        bot=find_bot(session(), query["bot"]) if "bot" in query else None,
        status=query.get("status"),
        tournament_id=tournament_id_in(query),
        limit=query["limit"],
        cursor=query.get("cursor"),
    )


@blueprint.get("/matches/<match_id>")
@blueprint.response(200, MatchSchema)
def get_match(match_id: str) -> Any:
    """One match"""
    return matches.find_match(session(), match_id)
