"""Each writer's documents, parted into those to enroll and those to probe with."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.ink.stroke import Drawn
from wid_stream.ink.trace import Trace
from wid_stream.lab.corpus import read_packed, transcribed
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import read_ink, writer_folders

Warn = Callable[[str], None]


class Document(NamedTuple):
    name: str
    strokes: list[Drawn]
    shares: Floats | None = None  # how many characters each stroke stands for, where that is known


class Split(NamedTuple):
    name: str
    enrolled: list[Document]
    probed: list[Document]


def spread(characters: int, trace: Trace) -> Floats:
    """Share some characters among strokes, by their length."""
    lengths = trace.lengths()
    shares: Floats = characters * lengths / lengths.sum() if lengths.any() else lengths + characters / len(trace)
    return shares


def middle(shares: Floats, characters: int) -> tuple[int, int]:
    """The range of strokes that holds so many characters, from the middle of a document."""
    off_centre = np.abs(shares.cumsum() - shares / 2 - shares.sum() / 2)
    inside = np.flatnonzero(off_centre <= max(characters / 2, float(off_centre.min())))
    return int(inside[0]), int(inside[-1]) + 1


def load_documents(plugins: Plugins, source: Path) -> dict[str, list[Document]]:
    """From one folder for each writer, in the order of the files' names, or from a packed corpus."""
    writers: dict[str, list[Document]] = defaultdict(list)
    if source.is_file():
        for page in read_packed(source):
            if units := [unit for unit in page.units if len(unit.trace)]:
                strokes = [stroke for unit in units for stroke in unit.trace.drawn()]
                shares = np.concatenate([_by_text(unit.text, unit.trace) for unit in units])
                writers[page.writer].append(Document(f"{page.writer}/{len(writers[page.writer]) + 1}", strokes, shares))
        return writers
    for writer, paths in writer_folders(source).items():
        writers[writer] = [_from_file(plugins, path, text) for path, text in transcribed(paths).items()]
    return writers


def split_documents(writers: dict[str, list[Document]], enroll: int | None, warn: Warn) -> list[Split]:
    """The first half is enrolled, or the first `enroll`. Enrolling fewer than half leaves the probes as they are."""
    splits, seen = [], dict[bytes, str]()
    for name, documents in writers.items():
        own = []
        for document in documents:
            digest = hashlib.sha256(b"".join(stroke.points.tobytes() for stroke in document.strokes)).digest()
            if seen.setdefault(digest, document.name) == document.name:
                own.append(document)
            else:
                warn(f"{document.name} is left out: it holds the same ink as {seen[digest]}")
        half = (len(own) + 1) // 2
        if probed := own[max(half, enroll or 0) :]:
            splits.append(Split(name, own[: enroll or half], probed))
        else:
            warn(f"{name} is left out: no file remains to probe with")
    return splits


def trace_of(strokes: Sequence[Drawn]) -> Trace:
    return Trace.of([stroke.points for stroke in strokes])


def _by_text(text: str, trace: Trace) -> Floats:
    return spread(len("".join(text.split())), trace)


def _from_file(plugins: Plugins, path: Path, text: str | None) -> Document:
    strokes = read_ink(path, plugins=plugins).drawn
    return Document(str(path), strokes, _by_text(text, trace_of(strokes)) if text else None)
