"""The units of work that pass from the intake to the analyst."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wid_stream import blobs
from wid_stream.db.journal import RouteState, Summary
from wid_stream.engine.session import Session
from wid_stream.engine.watch import Watch
from wid_stream.ink.stroke import Drawn


class Step(NamedTuple):
    """A stroke, which is passed over if there is nothing `drawn`; or, with `rest`, a stop before `number`."""

    number: int
    drawn: Drawn | None = None
    written: float | None = None
    received: float = 0.0
    rest: bool = False


@dataclass(eq=False, slots=True)
class Stream:
    """A session or, with no `pen`, a watch. The analyst owns it, but for the fields from `course` on."""

    key: int
    partition: int
    pen: str | None
    name: str = ""
    cursor: int = 0  # the next stroke to be analysed
    saved: int = 0  # the cursor of the last snapshot
    summary: Summary = field(default_factory=Summary)
    version: str = ""
    content: bytes | None = None  # a snapshot that has not been opened yet
    state: Session | Watch | None = None
    set_aside: bool = False
    steps: deque[Step] = field(default_factory=deque)
    course: RouteState = field(default_factory=RouteState)
    latest: Step = field(default_factory=lambda: Step(0))
    unanswered_since: float | None = None  # when the first stroke came, until there is a name or `unknown`
    given_up: bool = False  # to another worker

    def resume(self, snapshot: Any) -> None:
        if snapshot:
            self.cursor = self.saved = snapshot.cursor
            self.summary, self.version = blobs.load(snapshot.summary, Summary), snapshot.version
            self.content, self.course = snapshot.content, self.summary.course


Work = list[tuple[Stream, Step]]
