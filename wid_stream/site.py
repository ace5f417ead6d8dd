"""The public API: enroll, identify, verify and compare, with no daemon. docs/python.md describes it."""

import os
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from wid_stream.arrays import Floats
from wid_stream.db import writers
from wid_stream.db.memory import MemoryStore
from wid_stream.db.store import Store
from wid_stream.engine import comparison
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.analysis import read_sums, read_whole
from wid_stream.engine.comparison import Comparison
from wid_stream.engine.context import Context
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Decision, Fault, Finding
from wid_stream.engine.session import Session
from wid_stream.engine.statistic import total
from wid_stream.errors import InkError, UserError
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Ink
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import AnyInk, AnyStroke, InkFile
from wid_stream.results import Alert, Verdict, alert_from, verdict_from
from wid_stream.settings import Settings, load_settings
from wid_stream.writers import enrolling, grouping
from wid_stream.writers.enrolling import Enrollment
from wid_stream.writers.galleries import Progress
from wid_stream.writers.installation import Installation
from wid_stream.writers.profiles import Writers


class Site(Installation):
    """A set of enrolled writers, and the models that recognize them.

    `Site()` lives in memory. `Site("folder")` opens or makes a data folder, which commands and a daemon may use at the
    same time. Further keywords are settings, such as `stranger_rate=0.001`. Threads may share a site.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] | Settings | None = None,
        plugins: Plugins | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        self.in_memory = data is None
        if isinstance(data, Settings):
            super().__init__(data.model_copy(update=settings), plugins, progress)
        elif data is None:
            # The settings of whatever site lies in the default data folder have nothing to do with this one.
            super().__init__(load_settings(Path(os.devnull), **settings), plugins, progress)
            self.store = MemoryStore()
        else:
            super().__init__(load_settings(data=Path(data), **settings), plugins, progress)
            self.store = Store.of(self.settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store, if it was used. A site in memory is gone after this."""
        if "store" in vars(self):
            self.store.close()

    @property
    def writers(self) -> Writers:
        """Lists, renames, merges, exports and erases writers, and sets their groups and routes."""
        return Writers(self)

    def enroll(self, writer: str, inks: Iterable[AnyInk]) -> Enrollment:
        """Add samples of a writer's hand: all of them, or none. Read the result's `warnings`."""
        if isinstance(inks, InkFile | Ink | Mapping):
            raise UserError("enroll takes a list of inks, even if there is only one")
        files = [InkFile.from_any(ink, f"ink {number}") for number, ink in enumerate(inks, 1)]
        return enrolling.enroll_one(self, writer, files)

    def identify(self, ink: AnyInk, group: str | None = None) -> Verdict:
        """Who wrote this, taking it as one writer's work. With `group`, only its writers can be named."""
        return self.identify_each([ink], group)[0]

    def identify_each(self, inks: Sequence[AnyInk], group: str | None = None) -> list[Verdict]:
        """`identify` for many inks, which is faster than one at a time."""
        timelines = self._judge(inks, self.context(group, one_writer=True), None)
        return [verdict for (verdict,) in timelines if isinstance(verdict, Verdict)]

    def timeline(self, ink: AnyInk, claim: str | None = None) -> list[Verdict | Alert]:
        """Every verdict that the daemon would give as this was written and, given a claimed writer, every alert."""
        return self.timelines([ink], claim)[0]

    def timelines(self, inks: Sequence[AnyInk], claim: str | None = None) -> list[list[Verdict | Alert]]:
        """`timeline` for many inks, which is faster than one at a time."""
        context = self.context()
        return self._judge(inks, context, None if claim is None else self._claimed(claim, context))

    def verify(self, ink: AnyInk, writer: str) -> Comparison:
        """Whether this is by an enrolled writer."""
        context = self.context()
        return comparison.verify(context, InkFile.from_any(ink).drawn, self._claimed(writer, context))

    def compare(self, first: AnyInk, second: AnyInk) -> Comparison:
        """Whether two inks are by one hand. Neither writer need be enrolled."""
        return comparison.compare(self.context(), InkFile.from_any(first).drawn, InkFile.from_any(second).drawn)

    def explain(self, ink: AnyInk, claim: str | None = None, one_writer: bool = False) -> str:
        """The evidence behind `timeline`, or with `one_writer` behind `identify`, as one self-contained HTML page."""
        from wid_stream.exams.evidence import cases, page  # its templates are slow to import

        context = self.context(one_writer=one_writer)
        claimed = None if claim is None else self._claimed(claim, context)
        return page.render(self, cases.of_file(self, context, InkFile.from_any(ink), claimed))

    def read(self, ink: AnyInk) -> list[Piece]:
        """The handwriting in some ink, a few words to a piece, each with its letters. Drawings are left out."""
        (readings,) = read_whole(self.installed_toolkit(), [InkFile.from_any(ink).drawn])
        return [reading.piece for reading in readings]

    def embed(self, ink: AnyInk) -> Floats:
        """The hand in some ink as a vector: the leading matcher's row for it, under this site's present fit."""
        gallery = self.galleries().current()
        (sums,) = read_sums(gallery.toolkit, [(file := InkFile.from_any(ink)).drawn])
        if not sums:
            raise InkError(f"{file.name}: it holds no handwriting")
        matcher, fit, columns = gallery.toolkit.matchers[0], gallery.fit.fits[0], gallery.toolkit.columns[0]
        return matcher.project(fit, total(sums).values[None, columns]).ravel()

    def session(self, pen: str = "pen", group: str | None = None) -> LiveSession:
        """Begin to follow live ink. `pen` is only a label for the verdicts."""
        return LiveSession(self, pen, group)

    def context(self, group: str | None = None, one_writer: bool = False) -> Context:
        """What the engine judges ink against, as of now."""
        pool = None
        if group is not None:
            with self.store.registry.reading() as connection:
                pool = grouping.writers_in(connection, group)
        return Context(self.galleries().current(), self.policy, pool, one_writer=one_writer)

    def _claimed(self, writer: str, context: Context) -> int:
        if (key := self.writers.key_of(writer)) not in context.gallery.rows_of:
            raise UserError(f"{writer!r} has no enrolled ink to compare with")
        return key

    def _judge(self, inks: Sequence[AnyInk], context: Context, claimed: int | None) -> list[list[Verdict | Alert]]:
        files = [InkFile.from_any(ink) for ink in inks]
        timelines = run_offline(context, [file.drawn for file in files], claimed)
        names, now = _names_in(self, [outcome for timeline in timelines for outcome in timeline]), time.time()
        return [
            [
                verdict_from(outcome, "file", file.name, names, now)
                if isinstance(outcome, Decision)
                else alert_from(outcome, "file", file.name, names, now)
                for outcome in timeline
            ]
            for file, timeline in zip(files, timelines, strict=True)
        ]


class LiveSession:
    """One pen's ink, judged stroke by stroke exactly as the daemon would. It belongs to one thread at a time."""

    def __init__(self, site: Site, pen: str, group: str | None) -> None:
        self.pen, self.name = pen, secrets.token_hex(4)
        self._site, self._group = site, group
        self._context = site.context(group)
        self._session: Session | None = Session()
        self._strokes = 0

    def write(self, stroke: AnyStroke) -> list[Verdict]:
        """Take the next stroke, and return the verdicts that it brings: often none. A bad stroke changes nothing."""
        (drawn,) = InkFile.from_any([stroke], f"the stroke after {self._strokes} others").drawn
        job = Job(self._open_session(), self._current_context(), [(self._strokes, drawn)])
        self._strokes += 1
        return self._run(job)

    def end(self) -> list[Verdict]:
        """End the session, and return its last verdicts, of which the very last is final."""
        job = Job(self._open_session(), self._current_context(), [], rest_at=self._strokes)
        self._session = None
        return self._run(job)

    def _open_session(self) -> Session:
        if self._session is None:
            raise UserError("this session has ended; begin another with `session()`")
        return self._session

    def _current_context(self) -> Context:
        if self._site.store.revision() != self._context.gallery.number:
            self._context = self._site.context(self._group)
        return self._context

    def _run(self, job: Job) -> list[Verdict]:
        advance([job])
        for outcome in job.outcomes:
            if isinstance(outcome, Fault):
                raise UserError(outcome.detail)
        decisions = [outcome for outcome in job.outcomes if isinstance(outcome, Decision)]
        names = _names_in(self._site, decisions)
        return [verdict_from(decision, self.pen, self.name, names, time.time()) for decision in decisions]


def _names_in(site: Site, outcomes: Iterable[Decision | Finding]) -> dict[int, str]:
    """The names of the writers whom these outcomes mention."""
    keys: set[int | None] = set()
    for outcome in outcomes:
        if isinstance(outcome, Decision):
            keys.update(candidate.writer for candidate in outcome.candidates)
        else:
            keys.update((outcome.claimed, outcome.likely))
    return writers.names(site.store, keys) if keys else {}
