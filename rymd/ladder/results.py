"""Stores finished matches: result, replay, ratings and totals together. Runs under `locked`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session, undefer_group
from sqlalchemy.orm.attributes import flag_modified

from rymd.ladder import elo, times
from rymd.ladder.claims import Claim
from rymd.ladder.database import count_up, ladder_row, standings_changed
from rymd.ladder.faults import store_faults
from rymd.ladder.leases import live_matches
from rymd.ladder.models import Bot, Match, Seat, StoredFault, StoredReplay
from rymd.ladder.replays import pack_record
from rymd.ladder.statuses import note_conduct
from rymd.ladder.totals import Totals
from rymd.referee.match import Outcome

_UNRATED = dict.fromkeys(
    ("n", "elo_before", "elo_after", "variance_after", "games_after", "wins_after")
)


@dataclass
class Played:
    claim: Claim
    outcome: Outcome


def record_results(session: Session, batch: Sequence[Played], card_set_id: int) -> list[Match]:
    """Records each match whose attempt is still the live one, in order, and returns those."""
    live = live_matches(session, [(p.claim.match_id, p.claim.attempt) for p in batch])
    if not live:
        return []
    bots = _load_bots(session, (seat.bot_id for p in batch for seat in p.claim.seats))
    ladder, totals = ladder_row(session), Totals()
    finished, seats, replays, faults = [], [], [], []
    with session.no_autoflush:
        for played in batch:
            match = live.pop((played.claim.match_id, played.claim.attempt), None)
            if match is None:
                continue
            # Times rise with the sequence, even where two workers' clocks disagree.
            ladder.last_finished_at = max(times.now(), round(ladder.last_finished_at + 1e-6, 6))
            ladder.sequence += 1
            match.status, match.lease_until = "finished", None
            match.sequence, match.finished_at = ladder.sequence, ladder.last_finished_at
            if any(contact.absent for contact in played.claim.seats):
                match.rated = False
            table = [bots[contact.bot_id] for contact in played.claim.seats]
            seats += _settle(session, match, table, played)
            totals.add(played.claim, played.outcome, match.rated)
            record = pack_record(played.outcome.record)
            replays.append({"match_id": match.id, "card_set_id": card_set_id, "record": record})
            faults += [_stored(fault, match, table) for fault in played.outcome.faults]
            finished.append(match)
        totals.add_to(ladder, bots)
        count_up(session, totals.counts)
        if any(match.rated for match in finished):
            standings_changed(session)
    session.execute(update(Seat), seats)
    session.execute(insert(StoredReplay), replays)
    totals.store(session)
    store_faults(session, faults)
    return finished


def _load_bots(session: Session, ids: Iterable[int]) -> dict[int, Bot]:
    query = select(Bot).where(Bot.id.in_(set(ids))).options(undefer_group("totals"))
    return {bot.id: bot for bot in session.scalars(query)}


def _settle(
    session: Session, match: Match, table: Sequence[Bot], played: Played
) -> list[dict[str, Any]]:
    """Updates the bots of one match, and returns its seat rows."""
    results = played.outcome.record["result"]
    ledger = _rate(table, results) if match.rated else [_UNRATED] * len(table)
    rows = []
    for number, (bot, contact) in enumerate(zip(table, played.claim.seats, strict=True)):
        result = results[number]
        bot.last_match_id, bot.last_played_at = match.id, match.finished_at
        if not contact.absent and contact.url == bot.url:
            note_conduct(session, bot, result["forfeit"], match.kind)
        rows.append(
            {
                "match_id": match.id,
                "number": number,
                "sequence": match.sequence,
                "version": contact.version,
                "score": result["score"],
                "place": result["place"],
                "forfeit": result["forfeit"],
                **ledger[number],
            }
        )
    return rows


def _rate(table: Sequence[Bot], results: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    before = [elo.Rating(bot.elo, bot.n, bot.variance) for bot in table]
    after = elo.rate(before, [result["place"] for result in results])
    ledger = []
    for bot, old, new, result in zip(table, before, after, results, strict=True):
        bot.elo, bot.n, bot.variance = new
        bot.games += 1
        bot.wins += elo.is_win(result["place"], result["forfeit"])
        # With the same columns changed in every bot, one statement updates them all.
        flag_modified(bot, "wins")
        ledger.append(
            {
                "n": old.n,
                "elo_before": old.elo,
                "elo_after": new.elo,
                "variance_after": new.variance,
                "games_after": bot.games,
                "wins_after": bot.wins,
            }
        )
    return ledger


def _stored(fault: dict[str, Any], match: Match, table: Sequence[Bot]) -> StoredFault:
    return StoredFault(
        bot_id=table[fault["seat"]].id,
        match_id=match.id,
        request=orjson.loads(fault["request"]),
        at=match.finished_at,
        **{key: fault[key] for key in ("step", "kind", "message", "reply_excerpt")},
    )
