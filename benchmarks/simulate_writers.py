"""Writes simulated writers for `wid-stream enroll --from`: python benchmarks/simulate_writers.py COUNT FOLDER"""

import argparse
from pathlib import Path

import msgspec

from wid_stream import Ink, Stroke
from wid_stream.lab.simulated import SimulatedWriter

SHORT_PAGE = 80  # characters: a profile's size does not depend on them, and enrolling does


def name_of(seed: int) -> str:
    return f"simulated {seed:05}"


def write_writers(folder: Path, count: int) -> None:
    for seed in range(count):
        untimed = [Stroke(each.x, each.y) for each in SimulatedWriter(seed).page(SHORT_PAGE)]
        (own := folder / name_of(seed)).mkdir(parents=True, exist_ok=True)
        (own / "page.json").write_bytes(msgspec.json.encode(Ink(untimed)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    write_writers(options.folder, options.count)
