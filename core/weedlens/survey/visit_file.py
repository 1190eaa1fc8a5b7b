"""The visit's file: one SQLite database that holds the photos too, so it names no other file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import ValidationError

from weedlens.errors import WeedlensError

SUFFIX = ".weedlens"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"WDLN", "big")
PATIENCE_SECONDS = 120

SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE photos (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL, "
    "cover_grid BLOB NOT NULL)",
    "CREATE TABLE looks (photo INTEGER PRIMARY KEY, likeness BLOB NOT NULL)",
    "CREATE TABLE thumbnails (photo INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)",
    "CREATE TABLE originals (photo INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE results (photo INTEGER, model TEXT, result TEXT NOT NULL, PRIMARY KEY (photo, model))",
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, photo INTEGER NOT NULL, change TEXT NOT NULL)",
    "CREATE INDEX changes_by_photo ON changes (photo)",
    "CREATE TABLE refusals (name TEXT PRIMARY KEY, message TEXT NOT NULL)",
    "CREATE TABLE trial (line INTEGER PRIMARY KEY, row TEXT NOT NULL)",
)
SMALL_TABLES = ("settings", "photos", "results", "changes", "refusals", "trial")


class Damaged(WeedlensError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is damaged, and was left as it is; use an earlier copy of the visit.")


def create(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}"
        database.executescript(f"PRAGMA page_size = 16384; BEGIN; {marks}; {'; '.join(SCHEMA)}; COMMIT")


def check(path: Path, name: str, thorough: bool = False) -> None:
    """Refuse what is not a sound visit of ours. `thorough` reads the photos' pages too."""
    application_id, version = _marks(path, name)
    if application_id != APPLICATION_ID:
        raise WeedlensError(f"{name} is not a weedlens visit, or is damaged; it was left as it is.")
    if version > FORMAT_VERSION:
        raise WeedlensError(f"{name} was made by a newer weedlens (format {version}); upgrade to open it.")
    with transaction(path, name) as database:
        # Exactly our tables, and so no trigger or view of someone else's.
        stated = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL")}
        if stated != set(SCHEMA):
            raise Damaged(name)
        for scope in [""] if thorough else [f"({table})" for table in SMALL_TABLES]:
            if database.execute(f"PRAGMA integrity_check{scope}").fetchall() != [("ok",)]:
                raise Damaged(name)


@contextmanager
def transaction(path: Path, name: str, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, and on the disk when it ends. Each has its own connection, so any thread may call."""
    try:
        with closing(connect(path)) as database:
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield database
            database.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise Damaged(name) from error
        raise WeedlensError(f"{name} cannot be {'saved' if writing else 'read'} now: {error}.") from error
    except ValidationError as error:
        raise Damaged(name) from error


def connect(path: Path) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode=rw"  # Never create: a deleted visit stays deleted.
    database = sqlite3.connect(address, PATIENCE_SECONDS, isolation_level=None, uri=True)
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def _marks(path: Path, name: str) -> tuple[int, int]:
    """Read without any chance of writing. Not by `open`: closing a file drops our other threads' locks."""
    if not path.is_file():
        raise WeedlensError(f"There is no visit {name}; it may have been deleted.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # So that a write cut short is no error yet.
            marks = [
                database.execute(f"PRAGMA {m}").fetchone()[0] for m in ("application_id", "user_version")
            ]
    except sqlite3.DatabaseError:
        return 0, 0
    return marks[0], marks[1]
