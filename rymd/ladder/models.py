"""The tables. Any change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Computed,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Text,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry, relationship

from rymd.ladder import elo as elo_rules

# Only a plain INTEGER key is SQLite's row id, and that has 64 bits already.
BigId = BigInteger().with_variant(Integer, "sqlite")

RANKED, UNRANKED, UNLISTED = 2, 1, 0
UNFINISHED = ("queued", "running")


class Base(DeclarativeBase):
    registry = registry(
        type_annotation_map={float: Double, str: Text, dict[str, Any]: JSON, list[int]: JSON},
        metadata=MetaData(
            naming_convention={
                "pk": "pk_%(table_name)s",
                "fk": "fk_%(table_name)s_%(column_0_name)s",
                "uq": "uq_%(table_name)s_%(column_0_N_name)s",
                "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            }
        ),
    )


def partial_index(*columns: str, where: str, unique: bool = False) -> Index:
    return Index(
        None, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where)
    )


class Ladder(Base):
    """One row. Every writer locks it first, which puts all changes in one order."""

    __tablename__ = "ladder"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    paused: Mapped[bool] = mapped_column(default=False)
    revision: Mapped[str]
    """Random, and new whenever the standings change."""
    sequence: Mapped[int] = mapped_column(BigInteger, default=0)
    """How many matches have finished."""
    last_finished_at: Mapped[float] = mapped_column(default=0.0)
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Running totals by name, such as `faults:timeout`."""
    latency: Mapped[list[int]]


class Process(Base):
    """A worker's or a scheduler's sign of life."""

    __tablename__ = "processes"

    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    seen_at: Mapped[float]
    report: Mapped[dict[str, Any]]


class Account(Base):
    __tablename__ = "accounts"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    token_hash: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[float]
    closed_at: Mapped[float | None]


class Bot(Base):
    __tablename__ = "bots"
    __table_args__ = (
        Index(None, "tier", "elo", "id"),
        Index(None, "status", "due_at"),
        partial_index("reset_due_at", where="reset_due_at IS NOT NULL"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"), index=True)
    description: Mapped[str] = mapped_column(default="")
    url: Mapped[str | None]
    secret: Mapped[str | None]
    status: Mapped[str]
    created_at: Mapped[float]
    max_concurrent: Mapped[int] = mapped_column(default=2)
    max_matches_per_day: Mapped[int | None]
    accepts_challenges: Mapped[bool] = mapped_column(default=True)

    version: Mapped[int] = mapped_column(default=1)
    version_label: Mapped[str | None]
    reset_at: Mapped[float | None]
    """When a new version last set n to 0."""
    reset_due_at: Mapped[float | None]

    elo: Mapped[float] = mapped_column(default=elo_rules.START_ELO)
    n: Mapped[int] = mapped_column(default=0)
    variance: Mapped[float] = mapped_column(default=elo_rules.START_VARIANCE)
    games: Mapped[int] = mapped_column(default=0)
    wins: Mapped[int] = mapped_column(default=0)
    tier: Mapped[int] = mapped_column(
        Computed(
            f"CASE WHEN status IN ('retired', 'banned') THEN {UNLISTED} WHEN status = 'active' "
            f"AND n >= {elo_rules.PROVISIONAL_MATCHES} THEN {RANKED} ELSE {UNRANKED} END",
            persisted=True,
        )
    )
    line_totals: Mapped[list[int]] = mapped_column(deferred=True, deferred_group="totals")
    latency: Mapped[list[int]] = mapped_column(deferred=True, deferred_group="totals")

    due_at: Mapped[float]
    """When the bot next wants something: a ladder match if active, a check if offline."""
    greeted_at: Mapped[float | None]
    last_match_id: Mapped[int | None] = mapped_column(BigInteger)
    last_played_at: Mapped[float | None]
    owed_rated_match: Mapped[bool] = mapped_column(default=False)
    """Its last match was a challenge, so rated play goes first."""
    forfeits_in_a_row: Mapped[int] = mapped_column(default=0)
    check_wait: Mapped[float | None]
    problem: Mapped[str | None]
    """Why it is offline, for the owner alone."""
    quota_day: Mapped[int] = mapped_column(default=0)
    quota_matches: Mapped[int] = mapped_column(default=0)
    quota_challenges: Mapped[int] = mapped_column(default=0)

    owner: Mapped[Account | None] = relationship(lazy="joined")

    @property
    def owner_name(self) -> str | None:
        return self.owner.name if self.owner else None

    @property
    def is_house(self) -> bool:
        return self.owner_id is None

    @property
    def provisional(self) -> bool:
        return self.n < elo_rules.PROVISIONAL_MATCHES

    @property
    def margin(self) -> float | None:
        return elo_rules.margin(self.variance) if self.games else None


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = ({"sqlite_with_rowid": False},)

    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str | None]
    created_at: Mapped[float]
    reset_at: Mapped[float | None]
    reset_after_games: Mapped[int | None]
    """How many rated matches the bot had played when this version set n to 0."""
    games: Mapped[int] = mapped_column(default=0)
    wins: Mapped[int] = mapped_column(default=0)
    score_total: Mapped[int] = mapped_column(BigInteger, default=0)


class StatusChange(Base):
    """Lets the standings of a past moment say who held a rank then."""

    __tablename__ = "status_changes"
    __table_args__ = (Index(None, "bot_id", "at"),)

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    at: Mapped[float]
    status: Mapped[str]

    bot: Mapped[Bot] = relationship()


class Match(Base):
    __tablename__ = "matches"
    __table_args__ = (
        Index(None, "status", "id"),
        Index(None, "finished_at"),
        partial_index("tournament_id", "id", where="tournament_id IS NOT NULL"),
        partial_index(
            "tournament_id", "tournament_game", where="tournament_id IS NOT NULL", unique=True
        ),
        # Old void matches are deleted, and their ids must not come back.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    kind: Mapped[str]
    status: Mapped[str]
    rated: Mapped[bool]
    tournament_id: Mapped[int | None] = mapped_column(ForeignKey("tournaments.id"))
    tournament_game: Mapped[int | None]
    challenger_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    created_at: Mapped[float]
    finished_at: Mapped[float | None]
    sequence: Mapped[int | None] = mapped_column(BigInteger, unique=True)
    """Its place in the order of finishing, which is the order of the ledger."""
    reason: Mapped[str | None]
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[float | None]

    seats: Mapped[list["Seat"]] = relationship(order_by="Seat.number", lazy="selectin")

    @property
    def public_seats(self) -> list["Seat"]:
        """Nobody may learn who meets whom on the ladder while it could still matter."""
        return [] if self.kind == "ladder" and self.status in UNFINISHED else self.seats


class Seat(Base):
    """A bot in a match. The rated ones, by sequence, are the Elo ledger."""

    __tablename__ = "seats"
    __table_args__ = (
        Index(None, "bot_id", "match_id"),
        partial_index("bot_id", "sequence", where="sequence IS NOT NULL"),
        {"sqlite_with_rowid": False},
    )

    match_id: Mapped[int] = mapped_column(BigId, ForeignKey("matches.id"), primary_key=True)
    number: Mapped[int] = mapped_column(SmallInteger, primary_key=True)
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    sequence: Mapped[int | None] = mapped_column(BigInteger)
    version: Mapped[int | None]
    score: Mapped[int | None]
    place: Mapped[int | None] = mapped_column(SmallInteger)
    forfeit: Mapped[bool | None]
    n: Mapped[int | None]
    elo_before: Mapped[float | None]
    elo_after: Mapped[float | None]
    variance_after: Mapped[float | None]
    games_after: Mapped[int | None]
    wins_after: Mapped[int | None]

    bot: Mapped[Bot] = relationship(lazy="joined", innerjoin=True)

    @property
    def k(self) -> float | None:
        return None if self.n is None else elo_rules.k_factor(self.n)


class StoredCardSet(Base):
    __tablename__ = "card_sets"

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    document: Mapped[dict[str, Any]]


class StoredReplay(Base):
    __tablename__ = "replays"

    match_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("matches.id"), primary_key=True, autoincrement=False
    )
    card_set_id: Mapped[int] = mapped_column(ForeignKey("card_sets.id"))
    record: Mapped[bytes]
    """Seed, steps, faults and result, as zlib-compressed JSON."""


class HeadToHead(Base):
    """One bot's rated results against one opponent."""

    __tablename__ = "head_to_head"
    __table_args__ = ({"sqlite_with_rowid": False},)

    bot_id: Mapped[int] = mapped_column(primary_key=True)
    opponent_id: Mapped[int] = mapped_column(primary_key=True)
    wins: Mapped[int]
    ties: Mapped[int]
    losses: Mapped[int]


class StoredFault(Base):
    __tablename__ = "faults"
    __table_args__ = (Index(None, "bot_id", "id"),)

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    match_id: Mapped[int] = mapped_column(BigInteger)
    step: Mapped[int | None]
    """None for a greeting."""
    kind: Mapped[str]
    message: Mapped[str]
    request: Mapped[dict[str, Any] | None]
    reply_excerpt: Mapped[str]
    at: Mapped[float]
