"""Ends the process when a plugin hangs, and finds out afterwards whose ink did it.

A note on disk says which streams are being read. If the process dies with the note there, they are
suspects, and are read one at a time. One that hangs alone, or dies alone again and again, is condemned.
"""

import faulthandler
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

DEATHS_ALONE = 3  # any kill may land while an innocent stream is read, but hardly this many in a row
NOTE_BYTES = 40_000  # written once at full size, so that a full disk cannot stop a later note
PROBATION_ROUNDS = 50


class Note(msgspec.Struct):
    reading: list[int] = []
    deaths: int = 0


class Deadline:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.seconds = seconds
        self.trace = os.open(folder / "hang.txt", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self.notes = os.open(folder / "reading.note", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            last = msgspec.json.decode(os.pread(self.notes, NOTE_BYTES, 0).partition(b"\n")[0], type=Note)
        except msgspec.DecodeError:
            last = Note()
        self.hang = os.pread(self.trace, 100_000, 0).decode(errors="replace")
        self.deaths = last.deaths + 1 if len(last.reading) == 1 else 0
        guilty = len(last.reading) == 1 and bool(self.hang or self.deaths >= DEATHS_ALONE)
        self.condemned = set(last.reading if guilty else ())
        self.suspects = {} if guilty else dict.fromkeys(last.reading, PROBATION_ROUNDS)
        os.ftruncate(self.trace, 0)
        self._write(Note(), NOTE_BYTES)

    @contextmanager
    def guarding(self, streams: list[int]) -> Iterator[None]:
        self._write(Note(streams, self.deaths if self.suspects.keys() >= set(streams) else 0))
        # This timer needs no interpreter lock, so it also ends a hang inside a C library.
        faulthandler.dump_traceback_later(self.seconds, exit=True, file=self.trace)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
        self._write(Note())
        for stream in self.suspects.keys() & streams:
            self.suspects[stream] -= 1
            if not self.suspects[stream]:
                del self.suspects[stream]

    def close(self) -> None:
        os.close(self.trace)
        os.close(self.notes)

    def _write(self, note: Note, size: int = 0) -> None:
        with suppress(OSError):  # the journal reports a bad disk, and analysis can go on without the note
            os.pwrite(self.notes, (msgspec.json.encode(note) + b"\n").ljust(size), 0)
