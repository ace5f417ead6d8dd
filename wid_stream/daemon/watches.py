"""The watches as the journal's thread holds them: it adds to their evidence, and passes that to the analyst."""

from collections.abc import Iterator

from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.streams import Command, EnrollmentStream, Request, SeatStream, Span, WatchProgress, WatchStream
from wid_stream.db import reviews
from wid_stream.db.directory import Directory, Watched
from wid_stream.db.evidence import Evidence, EvidenceKind, open_source, rulings_of, unfinished_watches
from wid_stream.db.findings import findings_of
from wid_stream.db.journal import Journal
from wid_stream.db.reviews import Clearance
from wid_stream.db.samples import strokes_of
from wid_stream.db.sessions import StoredStroke
from wid_stream.db.snapshots import Snapshot, WatchSummary, read_snapshot, read_watch_summaries
from wid_stream.db.store import Store
from wid_stream.engine.steps import Ruling, Step
from wid_stream.ink.stroke import Drawn
from wid_stream.wire import partition_of

PAUSE = 3.0  # seconds without ink, after which a watch's snapshot is brought up to date
NO_NUMBER = -1  # of a row that is no stroke


class OpenWatch:
    """A watch that is in memory. Rests and rulings are kept in its evidence, so that a replay goes as it went live."""

    def __init__(self, stream: WatchStream, partition: int, journal: Journal, requests: list[Request]) -> None:
        self.stream, self.key, self.partition = stream, stream.key, partition
        self._journal, self._requests = journal, requests
        self.findings = findings_of(journal.database, [self.key])
        snapshot = self._read_snapshot()
        self.progress = WatchProgress(snapshot.summary.state, snapshot.summary.characters, snapshot.summary.problem)
        # The source is the pen and session of the last ink, unless the watch has rested since.
        self.end, self._source = open_source(journal.database, self.key)
        self.saved_cursor = snapshot.cursor
        self._rulings: set[int] | None = None
        self._grew_at: float | None = None  # about when the evidence last grew, until a snapshot is asked for
        self._seen_end = snapshot.cursor
        requests.append((stream, snapshot))
        if snapshot.cursor < self.end:
            requests.append((stream, Span(snapshot.cursor, self.end)))

    def add(self, stroke: Evidence, drawn: Drawn | None) -> None:
        """Append a stroke, whatever position it has. Without `drawn`, the analyst reads it from the journal."""
        if stroke.kind is not EvidenceKind.STROKE:
            self._append(stroke, Step(self.end))
            return
        if self._source != (stroke.pen, stroke.session):
            self.rest(stroke.received_at)
        self._source = stroke.pen, stroke.session
        self._append(stroke, Step(self.end, drawn, stroke.written_at, stroke.received_at) if drawn else None)

    def rest(self, now: float) -> None:
        """Have the last few words judged, if any ink has come since the last rest."""
        if self._source:
            row = Evidence(self.key, self.end, EvidenceKind.REST, *self._source, NO_NUMBER, now, None, None)
            self._append(row, Step(self.end, rest=True))
            self._source = None

    def knows(self, ruling: int) -> bool:
        """Whether this review or spot check is in the evidence."""
        if self._rulings is None:
            self._rulings = rulings_of(self._journal.database, self.key)
        return ruling in self._rulings

    def add_ruling(self, ruling: Ruling, now: float) -> None:
        """Append a review or a spot check."""
        self._rulings = (self._rulings or set()) | {ruling.id}
        row = Evidence(self.key, self.end, EvidenceKind.RULING, "", "", NO_NUMBER, now, None, None, blobs.dump(ruling))
        self._append(row, Step(self.end, ruling=ruling))

    def save_after_pause(self, last_sweep: float, clock: float) -> None:
        """Ask for a snapshot once the ink has paused, so that reports need not wait for more."""
        if self.end != self._seen_end:
            self._seen_end, self._grew_at = self.end, last_sweep
        if self._grew_at is not None and clock - self._grew_at >= PAUSE:
            self._grew_at = None
            if self.saved_cursor < self.end:
                self._requests.append((self.stream, Command.SAVE))

    def close(self) -> None:
        """Have the analyst forget the watch."""
        self._requests.append((self.stream, Command.DROP))

    def _append(self, row: Evidence, step: Step | None) -> None:
        self._journal.add_evidence(row._replace(position=self.end))
        self._requests.append((self.stream, step or Span(self.end, self.end + 1)))
        self.end += 1

    def _read_snapshot(self) -> Snapshot[WatchSummary]:
        snapshot = read_snapshot(self._journal.database, self.key, WatchSummary)
        if len(self.findings) <= snapshot.summary.issued:
            return snapshot
        # The summary was lost. Findings keep their numbers, since reviews name them.
        last = self.findings[-1]
        summary = WatchSummary(len(self.findings), reading=last.reading, read_before=last.stop)
        return replace(snapshot, summary=summary, content=None)


class OpenWatches:
    """The watches of a worker's partitions.

    A watch stays in its first pen's partition. Ink from a spare pen in another is relayed through the journal.
    """

    def __init__(self, store: Store, journal: Journal, requests: list[Request], directory: Directory) -> None:
        self._store, self._journal, self._requests = store, journal, requests
        self.directory = directory
        self._open: dict[int, OpenWatch] = {}
        self._partitions: set[int] = set()

    def __iter__(self) -> Iterator[OpenWatch]:
        return iter(self._open.values())

    def get(self, key: int) -> OpenWatch | None:
        """The watch, if it is in memory."""
        return self._open.get(key)

    def take_up(self, partition: int) -> None:
        """Go on with the partition's watches, except those of closed sittings that have been read to the end."""
        self._partitions.add(partition)
        own = {key: it for key, it in self.directory.watches.items() if it.begun and self._home(it) == partition}
        closed, database = {key for key, watched in own.items() if watched.closed_at}, self._journal.database
        troubled = {key for key, summary in read_watch_summaries(database, closed).items() if summary.problem}
        for key in (own.keys() - closed) | unfinished_watches(database, closed) | troubled:
            self._opened(key)

    def let_go(self, partition: int) -> None:
        """Forget the partition's watches."""
        self._partitions.discard(partition)
        for watch in [watch for watch in self if watch.partition == partition]:
            self._close(watch)

    def follow(self, directory: Directory) -> None:
        """Take a new directory, and forget the watches that have been deleted."""
        self.directory = directory
        for watch in [watch for watch in self if watch.key not in directory.watches]:
            self._close(watch)

    def add(self, pen: str, session: str, stroke: StoredStroke, drawn: Drawn | None) -> None:
        """Make a stroke evidence of the watch to which it was attributed."""
        key = stroke.watch_id
        if key is None or key not in self.directory.watches:
            return
        kind, times = EvidenceKind.of_stroke(stroke.ink, stroke.counts), (stroke.received_at, stroke.written_at)
        row = Evidence(key, 0, kind, pen, session, stroke.number, *times, stroke.ink or None)
        partition = partition_of(pen, self._journal.partitions)
        if partition == self._home(self.directory.watches[key]):
            self._opened(key).add(row, drawn)
        else:
            self._journal.add_relay(partition, row)

    def sweep(self, last_sweep: float, now: Moment) -> None:
        """Take in relayed ink and new rulings, and finish the watches whose sitting has closed."""
        if self.directory.watches and self._journal.partitions > 1:
            for row in self._journal.take_relayed(self._serves):
                self._opened(row.watch).add(row, None)
        for clearance in self.directory.clearances:
            if self._serves(clearance.watch) and not (watch := self._opened(clearance.watch)).knows(clearance.id):
                watch.add_ruling(self._ruling(clearance, watch), now.wall)
        for watch in list(self):
            watch.save_after_pause(last_sweep, now.clock)
            if self.directory.watches[watch.key].closed_at:
                watch.rest(now.wall)
                if watch.saved_cursor >= watch.end:
                    self._close(watch)

    def _home(self, watched: Watched) -> int:
        return partition_of(watched.home, self._journal.partitions)

    def _serves(self, key: int) -> bool:
        return key in self.directory.watches and self._home(self.directory.watches[key]) in self._partitions

    def _opened(self, key: int) -> OpenWatch:
        if key not in self._open:
            watched = self.directory.watches[key]
            stream = SeatStream(key, watched.sitting) if watched.sitting else EnrollmentStream(key)
            self._open[key] = OpenWatch(stream, self._home(watched), self._journal, self._requests)
        return self._open[key]

    def _close(self, watch: OpenWatch) -> None:
        del self._open[watch.key]
        watch.close()

    def _ruling(self, clearance: Clearance, watch: OpenWatch) -> Ruling:
        if clearance.kind != "matched":
            reviewed = [(each.first, each.stop) for each in watch.findings if each.number == clearance.finding]
            first, stop = reviewed[0] if reviewed else (0, 0)
            return Ruling(clearance.id, clearance.kind, first, stop)
        with self._store.registry.reading() as connection:
            sample = reviews.sample_of(connection, clearance.id)
        strokes = [stroke.drawn() for stroke in strokes_of(sample)] if sample else []
        return Ruling(clearance.id, "matched", clearance.first, clearance.stop, strokes)
