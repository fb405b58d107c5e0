"""`rymd standings`: a ladder's leaderboard."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from rymd.cli.output import json_option, note, print_json, table
from rymd.cli.remote import LadderError, Remote, server_option

_WATCH_SECONDS = 2
Rows = list[dict[str, Any]]


@click.command()
@click.option("--watch", is_flag=True, help="Keep them up to date, until Ctrl-C.")
@server_option
@json_option
def standings(watch: bool, server: str, as_json: bool) -> None:
    """Show a ladder's standings."""
    ladder = Remote(server)
    rows = list(ladder.items("/leaderboard"))
    if not watch:
        _print(rows, as_json)
        return
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty() and not as_json:
            _watch_in_place(ladder, rows)
        else:
            _print(rows, as_json)
            for latest, trouble in _changes(ladder, rows):
                note(trouble) if trouble else _print(latest, as_json, gap="\n")


def _print(rows: Rows, as_json: bool, gap: str = "") -> None:
    if as_json:
        print_json({"items": rows, "next": None})
    else:
        click.echo(gap + _table(rows))


def _watch_in_place(ladder: Remote, rows: Rows) -> None:
    from rich.live import Live
    from rich.text import Text

    def screen(rows: Rows, trouble: str | None) -> Text:
        status = trouble or f"{ladder.server}, as of {time.strftime('%H:%M:%S')}. Ctrl-C stops."
        return Text.from_ansi(f"{status}\n\n{_table(rows)}")

    with Live(screen(rows, None), auto_refresh=False) as live:
        for change in _changes(ladder, rows):
            live.update(screen(*change), refresh=True)


def _changes(ladder: Remote, rows: Rows) -> Iterator[tuple[Rows, str | None]]:
    """The latest rows and any trouble in getting them, each time that either changes."""
    last: tuple[Rows, str | None] = (rows, None)
    while True:
        time.sleep(_WATCH_SECONDS)
        try:
            now: tuple[Rows, str | None] = (list(ladder.items("/leaderboard")), None)
        except LadderError as error:
            now = (last[0], f"{error} Still trying.")
        if now != last:
            yield (last := now)


def _table(rows: Rows) -> str:
    if not rows:
        return "No bots yet."
    cells = [
        [
            row["rank"] or "-",
            row["bot"],
            row["owner"] or "",
            f"{row['elo']:.0f}",
            "" if row["margin"] is None else f"±{row['margin']:.0f}",
            f"{row['games']:,}",
            f"{row['wins']:,}",
            row["status"] if row["status"] != "active" else "provisional" * row["provisional"],
        ]
        for row in rows
    ]
    return table(["rank", "bot", "owner", "Elo", "margin", "games", "wins", ""], cells, {1, 2, 7})
