"""The sessions that a worker has in memory, and their time-outs."""

import logging
from collections import Counter
from collections.abc import Iterator

from wid_stream.daemon import pens
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.replies import Replies
from wid_stream.daemon.sessions import OpenSession
from wid_stream.daemon.status import StatusBoard
from wid_stream.daemon.streams import Request, SessionStream
from wid_stream.daemon.watches import OpenWatches
from wid_stream.db.journal import Journal
from wid_stream.db.sessions import StoredSession, find_session, unfinished_sessions
from wid_stream.settings import Settings
from wid_stream.wire import Problem, Refusal, partition_of

log = logging.getLogger(__name__)


class OpenSessions:
    """The open sessions of a worker's partitions. One that rests is closed, and opened again if more ink comes."""

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        watches: OpenWatches,
        requests: list[Request],
        replies: Replies,
        board: StatusBoard,
    ) -> None:
        self._settings, self._journal, self._watches = settings, journal, watches
        self._requests, self._replies, self._board = requests, replies, board
        self._open: dict[tuple[str, str], OpenSession] = {}
        self._count_by_pen: Counter[str] = Counter()
        self._partitions: set[int] = set()
        self.turning_away = False  # new sessions, for want of room

    def __iter__(self) -> Iterator[OpenSession]:
        return iter(self._open.values())

    def get(self, pen: str, name: str) -> OpenSession | None:
        """The session, if it is in memory."""
        return self._open.get((pen, name))

    def serves(self, pen: str) -> bool:
        """Whether the pen is in one of this worker's partitions."""
        return partition_of(pen, self._journal.partitions) in self._partitions

    def open(self, pen: str, name: str, watched: bool, now: Moment) -> OpenSession:
        """Resume a session or begin it, or raise `Refusal`. Other pens cannot crowd out a `watched` one."""
        if not self.serves(pen):
            detail = "the broker and the workers differ in `partitions`; see `wid-stream doctor`"
            raise Refusal("misrouted", detail, name)
        crowded = not watched and len(self._open) >= self._settings.most_sessions
        if crowded and not self.turning_away:
            log.warning("%d sessions are open, so new ones are refused; see `most_sessions`", len(self._open))
            self.turning_away = True
        if crowded or self._count_by_pen[pen] >= pens.MOST_SESSIONS:
            raise Refusal("too_many_sessions", "end finished sessions, and resend this in a moment", name)
        return self._add(pen, name, find_session(self._journal.database, pen, name), now)

    def take_up(self, partition: int, now: Moment) -> None:
        """Resume the partition's unfinished sessions."""
        self._partitions.add(partition)
        for stored in unfinished_sessions(self._journal.database):
            if partition_of(stored.pen, self._journal.partitions) == partition:
                session = self._add(stored.pen, stored.name, stored, now)
                self._replies.acknowledge(session, session.arrivals.next, now)

    def let_go(self, partition: int) -> None:
        """Forget the partition's sessions."""
        self._partitions.discard(partition)
        for session in [session for session in self if session.partition == partition]:
            self._close(session)

    def sweep(self, now: Moment) -> None:
        """Apply the time-outs. Call it only after a commit, since it forgets the sessions that rest."""
        for session in list(self):
            if session.is_at_rest:
                if not self._replies.owes(session):
                    self._close(session)
            elif session.order.blocked:
                if now.clock - session.unblocked >= self._settings.gap_seconds:
                    self._skip_gap(session, now)
            elif now.clock - session.heard >= self._settings.idle_seconds:
                session.finish()
        if len(self._open) < self._settings.most_sessions:
            self.turning_away = False

    def _add(self, pen: str, name: str, stored: StoredSession | None, now: Moment) -> OpenSession:
        partition = partition_of(pen, self._journal.partitions)
        stream = SessionStream(stored.id if stored else self._journal.new_key(partition), pen, name)
        session = self._open[pen, name] = OpenSession(stream, partition, self._journal, self._watches, self._requests)
        self._count_by_pen[pen] += 1
        session.heard = session.unblocked = now.clock
        if stored:
            session.resume(stored)
        else:
            session.begin()
        self._board.note(session)
        return session

    def _close(self, session: OpenSession) -> None:
        del self._open[session.pen, session.name]
        self._count_by_pen[session.pen] -= 1
        if not self._count_by_pen[session.pen]:
            del self._count_by_pen[session.pen]
        self._replies.forget(session)
        self._board.remove(session)
        session.close()

    def _skip_gap(self, session: OpenSession, now: Moment) -> None:
        gap = session.order.skip()
        detail = "these strokes never came, and the analysis has gone on without them; resend them to have them stored"
        self._replies.report(session.pen, Problem("gap", detail, session.name, gap), now)
        session.release()
        session.save()
        # Later gaps have waited nearly as long, but get a moment more.
        session.unblocked = now.clock - self._settings.gap_seconds + 1
