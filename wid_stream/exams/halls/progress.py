"""How far each person in a hall has come."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from wid_stream.db import halls, writers
from wid_stream.db.halls import HallSeat
from wid_stream.engine.doubts import Doubt
from wid_stream.engine.enrollment import FULL_PROFILE
from wid_stream.engine.gallery import COVERED
from wid_stream.engine.manners import Manner, lacking
from wid_stream.exams.report import naturally
from wid_stream.writers import live_enrollment
from wid_stream.writers.installation import Installation
from wid_stream.writers.live_enrollment import Recording

type Standing = Literal[
    "waiting",  # no handwriting has been read yet
    "writing",
    "stopped short",  # the recording stopped before there was enough
    "enough ink",  # it has yet to be checked and confirmed
    "doubted",  # a check found ink that may be another person's
    "enrolled",
]

WRITING = {
    Manner.PRINT: "separate letters",
    Manner.JOINED: "joined writing",
    Manner.CAPITALS: "capitals",
    Manner.FIGURES: "figures",
}


class SeatProgress(msgspec.Struct):
    """One person's progress. `characters` and `lacks` count what they had enrolled before, too."""

    id: int
    writer: int
    candidate: str
    pen: str
    seat: str
    state: Standing
    recording: bool
    new_characters: int  # which are not enrolled yet
    characters: int
    lacks: list[Manner]
    doubts: list[str]


class HallProgress(msgspec.Struct):
    """A hall as it stands."""

    id: int
    name: str
    group: str | None
    seats: list[SeatProgress]


def progress(site: Installation, name: str) -> HallProgress:
    """Everyone in a hall, in the order of their seats."""
    # Recordings are read first: a seat that is confirmed meanwhile then shows as enrolled, and not as empty.
    recordings = {each.id: each for each in live_enrollment.recordings(site.store)}
    with site.store.registry.reading() as connection:
        hall = halls.named(connection, name)
        seats = halls.seats(connection, hall.id)
    names = writers.names(site.store, [doubt.other for seat in seats for doubt in seat.doubts])
    rows = [_seat_progress(seat, recordings.get(seat.watch or 0), names) for seat in seats]
    rows.sort(key=lambda row: naturally(row.seat or row.candidate))
    return HallProgress(hall.id, hall.name, hall.group_name, rows)


def _seat_progress(seat: HallSeat, recording: Recording | None, names: Mapping[int, str]) -> SeatProgress:
    new, new_manners = (recording.characters, recording.manners) if recording else (0, {})
    characters = sum(seat.enrolled.values()) + new
    running = bool(recording and recording.state == "recording")
    state: Standing
    if seat.watch is None:
        state = "enrolled"
    elif seat.doubts:
        state = "doubted"
    elif characters >= FULL_PROFILE and new >= COVERED:
        state = "enough ink"
    elif not running:
        state = "stopped short"
    else:
        state = "writing" if new else "waiting"
    return SeatProgress(
        id=seat.id,
        writer=seat.writer,
        candidate=seat.name,
        pen=seat.pen,
        seat=seat.seat,
        state=state,
        recording=running,
        new_characters=new,
        characters=characters,
        lacks=lacking({manner: seat.enrolled.get(manner, 0) + new_manners.get(manner, 0) for manner in Manner}),
        doubts=[_in_words(doubt, names) for doubt in seat.doubts],
    )


def _in_words(doubt: Doubt, names: Mapping[int, str]) -> str:
    ink = f"The ink in {WRITING[doubt.manner]}"
    if doubt.kind == "two_hands":
        return f"{ink} may be by two people."
    if doubt.kind == "unlike_profile":
        return f"{ink} is unlike what was enrolled under this name before."
    return f"{ink} is like that of {names.get(doubt.other or 0, 'someone who is no longer here')}."
