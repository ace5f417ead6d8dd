"""Makes a watch's evidence ready to be enrolled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wid_stream import blobs
from wid_stream.batches import in_batches
from wid_stream.db.evidence import END, EvidenceKind, read_evidence
from wid_stream.db.samples import NewSample
from wid_stream.db.store import Store
from wid_stream.engine.enrollment import read_samples
from wid_stream.ink.stroke import Stroke
from wid_stream.writers.enrolling import AnalysedFile, AnalysedWriter
from wid_stream.writers.galleries import WRITERS_AT_ONCE
from wid_stream.writers.installation import Installation


class Recorded(NamedTuple):
    """A writer's ink in a watch, up to the position `stop`."""

    name: str
    watch: int
    stop: int = END


class SessionInk(NamedTuple):
    """The strokes of one session, which has its own unit and origin."""

    pen: str
    strokes: list[Stroke]


def sessions_in(store: Store, watch: int, stop: int = END) -> list[SessionInk]:
    """A watch's strokes, without those of which it is unclear whose they are."""
    sessions: dict[tuple[str, str], list[Stroke]] = {}
    for row in read_evidence(store.journal, watch, 0, stop):
        if row.kind is EvidenceKind.STROKE and row.ink:
            sessions.setdefault((row.pen, row.session), []).append(blobs.load(row.ink, Stroke))
    return [SessionInk(pen, strokes) for (pen, _), strokes in sessions.items()]


def analyse_recorded(site: Installation, recordings: Sequence[Recorded]) -> Iterator[AnalysedWriter]:
    """Read each session as one sample. One with no handwriting, such as a scribble to try the pen, is left out."""
    toolkit = site.toolkit()
    for batch in site.progress(list(in_batches(recordings, WRITERS_AT_ONCE)), "Reading ink"):
        inks = [sessions_in(site.store, each.watch, each.stop) for each in batch]
        drawn = [[stroke.drawn() for stroke in session.strokes] for sessions in inks for session in sessions]
        analyses = read_samples(toolkit, drawn)
        for recorded, sessions in zip(batch, inks, strict=True):
            files = [
                AnalysedFile(f"the ink from {pen}", NewSample.of(strokes), analysis, toolkit.identity)
                for pen, strokes in sessions
                if (analysis := next(analyses)).characters
            ]
            blank = "no handwriting was found in what the pen wrote" if sessions else "the pen has written nothing yet"
            yield AnalysedWriter(recorded.name, files, None if files else blank)
