"""Pages of ink by many hands: real ones from a corpus, or simulated."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from wid_stream import Stroke
from wid_stream.lab.corpus import read_packed
from wid_stream.lab.simulated import SimulatedWriter

HANDS, PAGES = 100, 8


@cache
def hands(corpus: Path | None) -> list[list[list[Stroke]]]:
    """Up to `HANDS` writers, each with `PAGES` pages."""
    if corpus is None:
        return [[writer.page() for _ in range(PAGES)] for writer in map(SimulatedWriter, range(HANDS))]
    pages = defaultdict(list)
    for page in read_packed(corpus):
        pages[page.writer].append([Stroke.through(points) for unit in page.units for points in unit.trace.strokes()])
    if not (ample := [own[:PAGES] for own in pages.values() if len(own) >= PAGES]):
        raise SystemExit(f"no writer in {corpus} has {PAGES} pages")
    return ample[:HANDS]


def long_text(strokes: int, seed: int = 0) -> list[Stroke]:
    return SimulatedWriter(seed).page(int(1.2 * strokes))[:strokes]
