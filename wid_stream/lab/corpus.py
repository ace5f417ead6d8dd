"""Reads a labelled corpus, whose format docs/models.md describes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wid_stream.ink.trace import Trace


@dataclass(frozen=True, slots=True)
class Unit:
    """A line, word or character, with what it says."""

    text: str
    trace: Trace


@dataclass(frozen=True, slots=True)
class Page:
    writer: str
    device: str
    units: list[Unit]


def read_corpus(path: Path) -> list[Page]:
    with np.load(path) as file:
        x, y = file["steps"][:2].cumsum(axis=1, dtype=np.int32)
        everything = Trace(x + 1j * y, np.r_[0, file["lengths"].cumsum(dtype=np.int64)])
        index = json.loads(file["index"].tobytes())
    pages, stroke = [], 0
    for entry in index:
        units = []
        for text, strokes in entry["units"]:
            units.append(Unit(text, everything.part(stroke, stroke + strokes)))
            stroke += strokes
        pages.append(Page(entry["writer"], entry["device"], units))
    return pages
