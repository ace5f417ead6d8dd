"""Simulated ink as files, so that the manual can be followed with no pen at hand."""

from pathlib import Path

import msgspec

from wid_stream.errors import UserError
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.lab.simulated import SimulatedWriter

ENROLLED = ("Ada", "Ben", "Cleo")
PAGES = 4
SEAT_PLAN = "candidate,pen,seat\nAda,desk-1,A1\nBen,desk-2,A2\n"


def write_sample_files(folder: Path) -> list[Path]:
    """Fill a new or empty folder, and return the files."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty; name a new folder")
    hands = {name: SimulatedWriter(seed) for seed, name in enumerate((*ENROLLED, "stranger"))}
    inks = {f"class/{name}/page{page}.json": hands[name].page() for name in ENROLLED for page in range(1, PAGES + 1)}
    inks |= {f"{name.lower()}.json": hand.page(200) for name, hand in hands.items()}
    inks["ada-then-ben.json"] = _one_below_the_other(hands["Ada"].page(200), hands["Ben"].page(200))
    inks["ben-then-stranger.json"] = _one_below_the_other(hands["Ben"].page(200), hands["stranger"].page(200))
    contents = {folder / name: msgspec.json.encode(Ink(strokes)) for name, strokes in inks.items()}
    contents[folder / "seats.csv"] = SEAT_PLAN.encode()
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(contents)


def _one_below_the_other(first: list[Stroke], second: list[Stroke]) -> list[Stroke]:
    """The second page begins a line further down, and two seconds later."""
    down = max(max(stroke.y) for stroke in first) - min(min(stroke.y) for stroke in second) + 80
    later = max(first[-1].t or [0]) + 2000
    moved = [Stroke(each.x, [y + down for y in each.y], each.t and [t + later for t in each.t]) for each in second]
    return first + moved
