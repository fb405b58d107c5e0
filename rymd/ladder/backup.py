"""A consistent copy of the embedded database."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from rymd.errors import RymdError
from rymd.ladder.setup import require_migrated
from rymd.settings import Settings, SettingsError


def back_up(settings: Settings, file: Path) -> None:
    if settings.database_url:
        raise SettingsError("RYMD_DATABASE_URL is set: back up PostgreSQL with pg_dump.")
    if not settings.database_file.exists():
        require_migrated(settings)
    if str(file.resolve()).startswith(str(settings.database_file.resolve())):
        raise RymdError(f"{file} would replace the ladder's own files. Choose another name.")
    if file.is_file() and not _is_empty_or_a_database(file):
        raise RymdError(f"{file} exists and is no backup. Choose another name.")
    # An earlier backup is replaced only by a whole new one.
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(settings.database_file, timeout=30)) as database:
            database.execute("VACUUM INTO ?", [str(draft)])
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    except (OSError, sqlite3.Error) as error:
        raise RymdError(f"Cannot write {file}: {getattr(error, 'strerror', error)}") from None
    finally:
        draft.unlink(missing_ok=True)


def _is_empty_or_a_database(file: Path) -> bool:
    try:
        with file.open("rb") as existing:
            return existing.read(15) in (b"", b"SQLite format 3")
    except OSError:
        return False
