"""/ladder and /cards: how this ladder is set up."""

from typing import Any

from marshmallow import Schema, fields

from api.auth import admin_required
from api.context import service, session
from api.parsing import Blueprint, Flag
from rymd.ladder.database import locked, standings_changed
from rymd.ladder.health import ladder_report

blueprint = Blueprint("ladder", "Settings, counts and cards")


class LadderChangeSchema(Schema):
    paused = Flag(required=True)


class LadderSchema(Schema):
    paused = fields.Boolean(required=True)
    playing = fields.Boolean(required=True)
    reason = fields.String(
        required=True, allow_none=True, metadata={"description": "Why it is not playing."}
    )
    interval = fields.Float(
        required=True, allow_none=True, metadata={"description": "Seconds, or null when off."}
    )
    table_size = fields.Integer(required=True)
    move_timeout_ms = fields.Integer(required=True)
    reserve_ms = fields.Integer(required=True)
    house_bots = fields.Boolean(required=True)
    invite_required = fields.Boolean(required=True)
    workers = fields.Integer(required=True)
    bots = fields.Dict(fields.String(), fields.Integer(), required=True)
    matches = fields.Dict(fields.String(), fields.Integer(), required=True)


@blueprint.get("/ladder")
@blueprint.response(200, LadderSchema)
def get_ladder() -> Any:
    """The ladder's settings, and its bots and matches counted by status"""
    return ladder_report(session(), service().settings)


@blueprint.patch("/ladder")
@admin_required
@blueprint.arguments(LadderChangeSchema)
@blueprint.response(200, LadderSchema)
def change_ladder(body: dict[str, Any]) -> Any:
    """Pause or resume the ladder (admin)"""
    with locked(session()) as ladder:
        ladder.paused = body["paused"]
        standings_changed(session())
    return ladder_report(session(), service().settings)


@blueprint.get("/cards")
@blueprint.alt_response(200, schema={"type": "object", "required": ["name", "space"]}, success=True)
def get_cards() -> Any:
    """The card set in use, as a card-set file holds it"""
    return service().cards.to_json()
