"""Every reply ever received, in one SQLite file that several processes can share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from harness.backends.protocol import Reply
from harness.errors import HarnessError

FORMAT_VERSION = 2
"""Version 2 only adds fields to a reply, so the rows of version 1 stay as they are."""
BUSY_SECONDS = 60


class ReplyStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> Reply | None:
        row = self._connection.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
        return Reply(**json.loads(row[0])) if row else None

    def put(self, key: str, reply: Reply) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, json.dumps(vars(reply))]
        )

    def forget(self, keys: Iterable[str]) -> None:
        self._connection.executemany("DELETE FROM replies WHERE key = ?", ([key] for key in keys))

    def era(self, identity: str) -> tuple[int, bool]:
        """How often a model's replies were set aside, and whether a run has finished since."""
        query = "SELECT number, finished FROM eras WHERE identity = ?"
        return self._connection.execute(query, [identity]).fetchone() or (0, True)

    def set_era(self, identity: str, number: int, finished: bool) -> None:
        query = "INSERT OR REPLACE INTO eras VALUES (?, ?, ?)"
        self._connection.execute(query, [identity, number, finished])


@contextmanager
def open_store(folder: Path) -> Iterator[ReplyStore]:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "replies.sqlite"
    connection = None
    try:
        connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # SQLite does not wait for another process while it switches to its write-ahead log.
        with FileLock(folder / "replies.lock"):
            _prepare(connection, path)
        yield ReplyStore(connection)
    except sqlite3.Error as error:
        raise HarnessError(
            f"{path}: {error}. Mend that, or set HARNESS_CACHE to another folder, and run the "
            "same command again."
        ) from None
    finally:
        if connection:
            connection.close()


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise HarnessError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade charge-harness."
        )
    connection.execute("PRAGMA synchronous = NORMAL")
    if not version:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS eras (identity TEXT PRIMARY KEY, number INT, finished INT)"
        )
    if version < FORMAT_VERSION:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
