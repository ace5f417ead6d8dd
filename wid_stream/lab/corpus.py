"""Reads a labelled corpus, whose formats docs/evaluate.md describes."""

import json
import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wid_stream.errors import InkError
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


def read_packed(path: Path) -> list[Page]:
    """The pages of a corpus that is packed as .npz."""
    try:
        return _unpack(path)
    except ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile:
        raise InkError(f"{path} is neither a folder of writers nor a corpus packed as .npz") from None


def transcribed(paths: Sequence[Path]) -> dict[Path, str | None]:
    """The ink files among `paths`, each with the text of the .txt file of the same name, if there is one."""
    labels = {path.with_suffix(".txt") for path in paths if path.suffix != ".txt"} & set(paths)
    return {
        path: _text(label) if (label := path.with_suffix(".txt")) in labels else None
        for path in paths
        if path not in labels
    }


def _text(path: Path) -> str:
    try:
        # Composed, so that a letter and its accent are one character.
        lines = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).splitlines()
    except UnicodeError:
        raise InkError(f"{path}: a transcription must be in UTF-8") from None
    return "\n".join(" ".join(words) for line in lines if (words := line.split()))


def _unpack(path: Path) -> list[Page]:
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
