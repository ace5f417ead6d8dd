"""Ends the process when a plugin hangs, and finds out afterwards whose ink did it.

A note on disk says which streams are being read. If the process dies with the note there, they are
suspects, and are read one at a time. One that hangs alone, or dies alone again and again, is to blame.
"""

import faulthandler
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

DEATHS_ALONE = 3  # any kill may land while an innocent stream is read, but hardly this many in a row
NOTE_BYTES = 40_000  # written once at full size, so that a full disk cannot stop a later note
PROBATION_ROUNDS = 50
TICKS = 20  # to a deadline
LAST_RESORT = 3  # deadlines, for a hang that stops every thread, as one inside a C library can


class Note(msgspec.Struct):
    """Which streams are being read, how often one has been at a death, and whether the deadline has passed."""

    reading: list[int] = []
    deaths: int = 0
    hung: bool = False


class Deadline:
    """The limit on the time for one round of analysis. Time for which the whole process was paused does not count."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.seconds = seconds
        self._trace = os.open(folder / "hang.txt", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._notes = os.open(folder / "reading.note", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            last = msgspec.json.decode(os.pread(self._notes, NOTE_BYTES, 0).partition(b"\n")[0], type=Note)
        except msgspec.DecodeError:
            last = Note()
        self.last_trace = os.pread(self._trace, 100_000, 0).decode(errors="replace")
        alone = len(last.reading) == 1
        self._deaths = last.deaths + 1 if alone else 0
        guilty = alone and (last.hung or self._deaths >= DEATHS_ALONE)
        self._guilty = set(last.reading if guilty else ())
        self.suspects = {} if guilty else dict.fromkeys(last.reading, PROBATION_ROUNDS)
        os.ftruncate(self._trace, 0)
        self._write(Note(), NOTE_BYTES)
        self._round: Note | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="deadline", daemon=True).start()

    def is_to_blame(self, stream: int) -> bool:
        """Whether this stream ended the last process. It is said only once."""
        guilty = stream in self._guilty
        self._guilty.discard(stream)
        return guilty

    @contextmanager
    def guarding(self, streams: list[int]) -> Iterator[None]:
        """End the process if the block takes too long."""
        self._round = Note(streams, self._deaths if self.suspects.keys() >= set(streams) else 0)
        self._write(self._round)
        # This timer needs no interpreter lock, but cannot tell a hang from a pause, so it counts as a mere death.
        faulthandler.dump_traceback_later(LAST_RESORT * self.seconds, exit=True, file=self._trace)
        try:
            yield
        finally:
            self._round = None
            faulthandler.cancel_dump_traceback_later()
        self._write(Note())
        for stream in self.suspects.keys() & streams:
            self.suspects[stream] -= 1
            if not self.suspects[stream]:
                del self.suspects[stream]

    def close(self) -> None:
        """Stop watching."""
        if not self._closed.is_set():
            self._closed.set()
            os.close(self._trace)
            os.close(self._notes)

    def _watch(self) -> None:
        """Count ticks and not seconds, so that a pause of any length is one tick."""
        watched, ticks = None, 0
        while not self._closed.wait(self.seconds / TICKS):
            running = self._round
            ticks = ticks + 1 if running is watched else 0
            watched = running
            if running and ticks >= TICKS:
                self._write(Note(running.reading, hung=True))
                faulthandler.dump_traceback(self._trace)
                os._exit(1)

    def _write(self, note: Note, size: int = 0) -> None:
        with suppress(OSError):  # the journal reports a bad disk, and analysis can go on without the note
            os.pwrite(self._notes, (msgspec.json.encode(note) + b"\n").ljust(size), 0)
