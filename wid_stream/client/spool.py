"""The messages that the daemon has not acknowledged yet, on disk."""

import sqlite3
from pathlib import Path

from wid_stream.errors import UserError
from wid_stream.wire import Ack


class Spool:
    """A pen's queue of messages, in a SQLite file or in memory.

    One process has it at a time, and the caller keeps threads apart. Its SQL is here and not in `wid_stream.db`,
    since a pen has no store, and must run without the store's libraries.
    """

    def __init__(self, path: Path | None) -> None:
        self.in_memory = not path
        if path:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        self.database = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False, timeout=0)
        try:
            self.database.executescript("""
                PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=TRUNCATE; PRAGMA secure_delete=ON; BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS waiting (
                    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, stop INTEGER, ends INTEGER, payload BLOB);
                CREATE INDEX IF NOT EXISTS by_session ON waiting (session, stop); COMMIT;
            """)
        except sqlite3.DatabaseError as error:
            self.database.close()
            raise UserError(f"{path} cannot be used ({error}); is another program sending as this pen?") from None

    def add(self, session: str, stop: int, ends: bool, payload: bytes) -> None:
        """Queue a message whose strokes end before the number `stop`."""
        self.database.execute("INSERT INTO waiting VALUES (NULL, ?, ?, ?, ?)", (session, stop, ends, payload))

    def oldest(self, count: int, after: int) -> list[tuple[int, bytes]]:
        """Those of the oldest `count` messages whose id is above `after`."""
        query = "SELECT id, payload FROM waiting WHERE id > ? AND id IN (SELECT id FROM waiting ORDER BY id LIMIT ?)"
        return self.database.execute(f"{query} ORDER BY id", (after, count)).fetchall()

    def clear(self, ack: Ack) -> bool:
        """Drop the messages that an ack covers, and say whether there were any."""
        removal = "DELETE FROM waiting WHERE session = ? AND stop <= ? AND ends <= ?"
        return self.database.execute(removal, (ack.session, ack.next, ack.ended)).rowcount > 0

    def __len__(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM waiting").fetchone()[0])
