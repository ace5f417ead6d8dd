"""Cuts a whole page into units that are short enough to train on, each with its own part of the transcription."""

import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from wid_stream.engine.analysis import recognize_whole
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import InkError
from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.ink.trace import Trace
from wid_stream.lab.corpus import Unit

LONGEST_UNIT = 200  # characters: a unit has to fit into one training batch, with others beside it
CARRIAGE_RETURN, LINE_FEED = 8.0, 1.0  # writing sizes to the left and down, at which a stroke begins a new line
AGREEMENT = 2  # characters on each side of a cut that must have been read as transcribed


class Cut(NamedTuple):
    """A place where the ink and the transcription are known to correspond."""

    stroke: int
    character: int


def as_recognized(toolkit: Toolkit, page: Trace) -> list[Unit]:
    """The page's pieces. What the recognizer made of each stands in for a transcription, to say how long it is."""
    (pieces,) = recognize_whole(toolkit, [page.drawn()])
    return [Unit(each.piece.text, each.piece.trace) for each in pieces if each.piece.letters]


def as_transcribed(toolkit: Toolkit, page: Unit) -> list[Unit]:
    """The page's lines, if the transcription has as many. Otherwise it is cut where the recognizer agrees with it."""
    if len(page.text) <= LONGEST_UNIT:
        return [Unit(" ".join(page.text.split()), page.trace)]
    cuts = [Cut(0, 0), *(_line_cuts(page) or _agreed_cuts(toolkit, page)), Cut(len(page.trace), len(page.text))]
    units = [
        Unit(" ".join(page.text[start.character : end.character].split()), page.trace.part(start.stroke, end.stroke))
        for start, end in pairwise(cuts)
    ]
    if too_long := [unit.text for unit in units if len(unit.text) > LONGEST_UNIT]:
        raise InkError(
            f"the ink cannot be matched to its transcription from {too_long[0][:30]!r} on; "
            "begin a new line in the transcription wherever the ink does"
        )
    return units


def _line_cuts(page: Unit) -> list[Cut]:
    """This needs no recognizer, so it serves for any alphabet that runs from left to right."""
    size, (left, _, right, bottom) = writing_size(vertical_runs(page.trace)), page.trace.boxes()
    strokes = [
        index
        for index in range(1, len(left))
        if right[index - 1] - left[index] > CARRIAGE_RETURN * size
        and bottom[index] - bottom[index - 1] > LINE_FEED * size
    ]
    characters = [index + 1 for index, symbol in enumerate(page.text) if symbol == "\n"]
    return list(map(Cut, strokes, characters, strict=True)) if len(strokes) == len(characters) else []


def _agreed_cuts(toolkit: Toolkit, page: Unit) -> list[Cut]:
    (pieces,) = recognize_whole(toolkit, [page.trace.drawn()])
    read = [_bare([letter.symbol for letter in each.piece.letters]) for each in pieces]
    places = [index for index, symbol in enumerate(page.text) if not symbol.isspace()]
    written = _bare([page.text[index] for index in places])
    first_strokes = [each.strokes[0][0] for each in pieces]
    stroke_at = dict(zip(accumulate(map(len, read), initial=0), first_strokes, strict=False))
    return [
        Cut(stroke_at[block.a + step], places[block.b + step])
        for block in SequenceMatcher(None, "".join(read), written, autojunk=False).get_matching_blocks()
        for step in range(AGREEMENT, block.size - AGREEMENT + 1)
        if block.a + step in stroke_at
    ]


def _bare(symbols: Sequence[str]) -> str:
    """Each symbol as one small letter without its accents."""
    return "".join(unicodedata.normalize("NFD", symbol.lower())[0] for symbol in symbols)
