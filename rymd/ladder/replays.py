"""Replays as the database keeps them: compressed, with each card set stored once."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from rymd.game.cards import CardSet
from rymd.game.replay import Replay, assemble_replay
from rymd.ladder import times
from rymd.ladder.database import ladder_row
from rymd.ladder.errors import Conflict
from rymd.ladder.models import Bot, Match, Seat, StoredCardSet, StoredReplay
from rymd.ladder.paging import Query

_BATCH = 100


@dataclass(frozen=True)
class ReplayFilter:
    bot_id: int | None = None
    tournament_id: int | None = None
    rated: bool | None = None
    since: float | None = None
    after_sequence: int = 0


def pack_record(record: Mapping[str, Any]) -> bytes:
    return zlib.compress(orjson.dumps(record))


def unpack_record(packed: bytes) -> dict[str, Any]:
    record: dict[str, Any] = orjson.loads(zlib.decompress(packed))
    return record


def store_card_set(session: Session, cards: CardSet) -> int:
    document = cards.to_json()
    digest = hashlib.sha256(orjson.dumps(document, option=orjson.OPT_SORT_KEYS)).hexdigest()
    stored = session.scalar(select(StoredCardSet).filter_by(digest=digest))
    if stored is None:
        stored = StoredCardSet(digest=digest, document=document)
        session.add(stored)
        session.flush()
    return stored.id


def replay_of(session: Session, match: Match) -> Replay:
    if match.status != "finished":
        raise Conflict(f"Match {match.id} is {match.status}, so it has no replay.")
    rows = session.execute(_replay_rows().where(Match.id == match.id)).all()
    return _assemble(session, rows)[0]


def export_replays(session: Session, wanted: ReplayFilter) -> Iterator[list[Replay]]:
    """Batches of the replays so far, in order of finishing. No transaction spans two batches."""
    query = _replay_rows()
    order = Match.sequence
    if wanted.bot_id is not None:
        query, order = query.join(Seat).where(Seat.bot_id == wanted.bot_id), Seat.sequence
    if wanted.tournament_id is not None:
        query = query.where(Match.tournament_id == wanted.tournament_id)
    if wanted.rated is not None:
        query = query.where(Match.rated == wanted.rated)
    done, last = wanted.after_sequence, ladder_row(session).sequence
    if wanted.since is not None:
        done = max(done, sequence_at(session, wanted.since - 1e-6 / 2))
    while rows := session.execute(
        query.where(order > done, order <= last).order_by(order).limit(_BATCH)
    ).all():
        batch, done = _assemble(session, rows), rows[-1].sequence
        session.rollback()
        yield batch


def sequence_at(session: Session, moment: float) -> int:
    """How many matches had finished by then."""
    query = select(Match.sequence).where(Match.finished_at <= moment, Match.sequence + 0 > 0)
    return session.scalar(query.order_by(Match.finished_at.desc()).limit(1)) or 0


def _replay_rows() -> Query:
    match = Match.id, Match.kind, Match.rated, Match.finished_at, Match.sequence
    query: Query = select(*match, StoredReplay.card_set_id, StoredReplay.record)
    return query.join_from(Match, StoredReplay)


def _assemble(session: Session, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Replay]:
    seats = defaultdict(list)
    for match_id, name, version, elo_before in session.execute(
        select(Seat.match_id, Bot.name, Seat.version, Seat.elo_before)
        .join(Bot)
        .where(Seat.match_id.in_([row.id for row in rows]))
        .order_by(Seat.match_id, Seat.number)
    ):
        seats[match_id].append({"bot": name, "version": version, "elo_before": elo_before})
    cards = {
        key: session.get_one(StoredCardSet, key).document
        for key in {row.card_set_id for row in rows}
    }
    return [
        assemble_replay(
            unpack_record(row.record),
            cards[row.card_set_id],
            seats[row.id],
            match=str(row.id),
            kind=row.kind,
            rated=row.rated,
            finished_at=times.rfc3339(row.finished_at),
        )
        for row in rows
    ]
