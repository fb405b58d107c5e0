"""Accounts and their tokens. Functions that change things run under `locked`."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from rymd.ladder import times
from rymd.ladder.errors import Conflict, Invalid, NotFound
from rymd.ladder.models import Account, Bot
from rymd.ladder.names import name_key, new_name
from rymd.ladder.paging import Page, newest_first
from rymd.ladder.statuses import set_status
from rymd.text import printable


@dataclass(frozen=True)
class Caller:
    """Who makes a request: an account, the admin, or nobody."""

    account_id: int | None = None
    name: str | None = None
    admin: bool = False

    def owns(self, bot: Bot) -> bool:
        return self.admin or (self.account_id is not None and bot.owner_id == self.account_id)


def create_account(session: Session, name: str) -> tuple[Account, str]:
    name = new_name(name)
    if name_key(name) == "me":
        raise Invalid("name", "The name me is reserved: /accounts/me means your own account.")
    if session.scalar(select(Account.id).filter_by(name_key=name_key(name))):
        raise Conflict(f"The account name {name} is taken.")
    account = Account(name=name, name_key=name_key(name), created_at=times.now())
    session.add(account)
    return account, replace_token(account)


def replace_token(account: Account) -> str:
    token = "rymd_" + secrets.token_urlsafe(32)
    account.token_hash = _hashed(token)
    return token


def caller_with_token(session: Session, token: str) -> Caller | None:
    query = select(Account.id, Account.name).filter_by(token_hash=_hashed(token))
    row = session.execute(query).first()
    return Caller(*row) if row else None


def find_account(session: Session, name: str) -> Account:
    account = session.scalar(select(Account).filter_by(name_key=name_key(name), closed_at=None))
    if account is None:
        raise NotFound(f"There is no open account named {printable(name, 40)}.")
    return account


def list_accounts(session: Session, limit: int, cursor: int | None) -> Page[Account]:
    return newest_first(session, select(Account), Account.id, limit, cursor)


def close_account(session: Session, account: Account) -> None:
    account.closed_at, account.token_hash = times.now(), None
    for bot in session.scalars(select(Bot).filter_by(owner_id=account.id)).all():
        set_status(session, bot, "retired")


def _hashed(token: str) -> str:
    # Tokens are 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
