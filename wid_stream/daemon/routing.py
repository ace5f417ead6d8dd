"""Republishes a turn's ink on its writer's route, and corrects what went to the wrong one."""

from collections.abc import Iterator, Mapping

import msgspec

from wid_stream.daemon.sessions import OpenSession
from wid_stream.db.journal import Journal
from wid_stream.db.snapshots import DEFAULT_ROUTE, RouteState
from wid_stream.engine.outcomes import Decision
from wid_stream.wire import Topics

STROKES_A_MESSAGE, BYTES_A_MESSAGE = 100, 2**20  # a message that the broker refused would block the outbox


class Router:
    """Puts a session's strokes into the outbox, on the route of whoever is believed to write them."""

    def __init__(self, journal: Journal, topics: Topics) -> None:
        self._journal, self._topics = journal, topics

    def forward(
        self, session: OpenSession, numbers: list[int], decisions: list[Decision], routes: Mapping[int, str]
    ) -> None:
        """Send these strokes, and follow these decisions, each after the stroke that brought it.

        A new stroke has a message to itself, so that ids are the same however the strokes were grouped.
        """
        unsent = numbers[::-1]
        for decision in decisions:
            while unsent and unsent[-1] < decision.stop:
                self._send_stroke(session, unsent.pop())
            self._follow(session, decision, routes.get(decision.writer or 0, DEFAULT_ROUTE))
        while unsent:
            self._send_stroke(session, unsent.pop())

    def _follow(self, session: OpenSession, decision: Decision, route: str) -> None:
        old, span = session.route, (decision.first, decision.stop)
        if (route, decision.turn) != (old.route, old.turn):
            session.route = RouteState(route, decision.turn, old.changes + 1)
            self._send(session, *span, superseded=old)
            if old.route != route:
                self._post(session, old, "withdrawn", span, {"kind": "withdrawn", "to": route})
        if decision.final:
            self._post(session, session.route, "end", span, {"kind": "end"})
            session.route = RouteState(DEFAULT_ROUTE, decision.turn + 1, session.route.changes + 1)

    def _send_stroke(self, session: OpenSession, number: int) -> None:
        self._send(session, number, number + 1, superseded=None)

    def _send(self, session: OpenSession, first: int, stop: int, superseded: RouteState | None) -> None:
        for portion in _portions(self._journal.stored_ink(session.key, first, stop)):
            span = min(portion), max(portion) + 1
            content = {
                "kind": "ink",
                "ink": [{"seq": number, **msgspec.msgpack.decode(packed)} for number, packed in portion.items()],
                "supersedes": superseded and {"route": superseded.route, "turn": superseded.turn, "strokes": span},
            }
            self._post(session, session.route, str(min(portion)), span, content)

    def _post(
        self, session: OpenSession, to: RouteState, label: str, span: tuple[int, int], content: Mapping[str, object]
    ) -> None:
        body = {
            "id": f"{session.pen}/{session.name}/route/{session.route.changes}/{label}",
            "pen": session.pen,
            "session": session.name,
            "turn": to.turn,
            "strokes": span,
            **content,
        }
        self._journal.post(session.partition, self._topics.route(to.route, session.pen), body, session.key)


def _portions(stored: dict[int, bytes]) -> Iterator[dict[int, bytes]]:
    portion: dict[int, bytes] = {}
    size = 0
    for number, packed in stored.items():
        if portion and (len(portion) == STROKES_A_MESSAGE or size + len(packed) > BYTES_A_MESSAGE):
            yield portion
            portion, size = {}, 0
        portion[number] = packed
        size += len(packed)
    if portion:
        yield portion
