"""Republishes a turn's ink on its writer's route, and corrects what went to the wrong one."""

from collections.abc import Iterator, Mapping

import msgspec

from wid_stream.daemon.streams import Stream
from wid_stream.db.journal import DEFAULT_ROUTE, Journal, RouteState
from wid_stream.engine.outcomes import Decision
from wid_stream.wire import Topics

STROKES_A_MESSAGE, BYTES_A_MESSAGE = 100, 2**20  # a message that the broker refused would block the outbox


class Router:
    def __init__(self, journal: Journal, topics: Topics) -> None:
        self.journal, self.topics = journal, topics

    def forward(
        self,
        stream: Stream,
        course: RouteState,
        numbers: list[int],
        decisions: list[Decision],
        routes: Mapping[int, str],
    ) -> RouteState:
        """One message a stroke, so that ids are the same however the strokes were grouped."""
        events = [(number + 1, 0, None) for number in numbers] + [(each.stop, 1, each) for each in decisions]
        for stop, _, decision in sorted(events, key=lambda event: event[:2]):
            if decision is None:
                self._send(stream, course, stop - 1, stop, None)
                continue
            route = routes.get(decision.writer or 0, DEFAULT_ROUTE)
            if (route, decision.turn) != (course.route, course.turn):
                old, course = course, RouteState(route, decision.turn, course.changes + 1)
                self._send(stream, course, decision.first, stop, old)
                if old.route != route:
                    withdrawal = self._body(stream, old, f"{course.changes}/withdrawn", decision.first, stop)
                    self._post(stream, old, withdrawal | {"kind": "withdrawn", "to": route})
            if decision.final:
                end = self._body(stream, course, f"{course.changes}/end", decision.first, stop)
                self._post(stream, course, end | {"kind": "end"})
                course = RouteState(DEFAULT_ROUTE, decision.turn + 1, course.changes + 1)
        return course

    def _send(self, stream: Stream, course: RouteState, first: int, stop: int, old: RouteState | None) -> None:
        for ink in _portions(self.journal.stored_ink(stream.key, first, stop)):
            body = self._body(stream, course, f"{course.changes}/{ink[0][0]}", ink[0][0], ink[-1][0] + 1)
            body |= {
                "kind": "ink",
                "ink": [{"seq": number, **msgspec.msgpack.decode(packed)} for number, packed in ink],
                "supersedes": old and {"route": old.route, "turn": old.turn, "strokes": body["strokes"]},
            }
            self._post(stream, course, body)

    def _body(self, stream: Stream, course: RouteState, label: str, first: int, stop: int) -> dict[str, object]:
        where = {"pen": stream.pen, "session": stream.name, "turn": course.turn, "strokes": [first, stop]}
        return {"id": f"{stream.pen}/{stream.name}/route/{label}", **where}

    def _post(self, stream: Stream, course: RouteState, body: dict[str, object]) -> None:
        self.journal.post(stream.partition, self.topics.route(course.route, stream.pen or ""), body, stream.key)


def _portions(stored: dict[int, bytes]) -> Iterator[list[tuple[int, bytes]]]:
    portion: list[tuple[int, bytes]] = []
    size = 0
    for number, packed in stored.items():
        if portion and (len(portion) == STROKES_A_MESSAGE or size + len(packed) > BYTES_A_MESSAGE):
            yield portion
            portion, size = [], 0
        portion.append((number, packed))
        size += len(packed)
    if portion:
        yield portion
