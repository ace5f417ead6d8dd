"""What the benchmarks work on. The data folders are slow to build, so they are kept between runs."""

import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rig import save, site_at
from simulate_writers import write_writers

from speed import journals
from speed.ink import PAGES, hands
from speed.timing import command
from wid_stream import Stroke
from wid_stream.engine.toolkit import Toolkit
from wid_stream.plugin.discovery import Plugins


class Size(NamedTuple):
    writers: int
    files: int
    strokes: int  # in one long file
    pens: int
    seats: int


SMALL, LARGE = Size(100, 40, 500, 200, 30), Size(10_000, 400, 5000, 2000, 300)


@dataclass(frozen=True)
class Inputs:
    size: Size
    cache: Path
    scratch: Path
    corpus: Path | None

    def folder_of_pages(self) -> list[Path]:
        """`size.files` pages, in one folder for each writer."""
        pages = [(hand, page) for hand, own in enumerate(hands(self.corpus)) for page in own][: self.size.files]
        return [
            save(self.scratch / "pages" / f"hand {hand}" / f"{n}.json", page) for n, (hand, page) in enumerate(pages)
        ]

    def unenrolled_ink(self) -> list[list[Stroke]]:
        """For each writer of `site_of_hands`, what they write live."""
        return [[stroke for page in own[PAGES // 2 :] for stroke in page] for own in hands(self.corpus)]

    def site_of_hands(self) -> Path:
        """A copy, in which each hand has enrolled half of its pages."""

        def build(data: Path) -> None:
            for hand, own in enumerate(hands(self.corpus)):
                for number, page in enumerate(own[: PAGES // 2]):
                    save(self.scratch / "hands" / f"hand {hand}" / f"{number}.json", page)
            command("enroll", "--from", self.scratch / "hands", "--data", data)

        kept = self._kept(f"hands of {self.corpus.stem if self.corpus else 'the simulation'}", build)
        return shutil.copytree(kept, self.scratch / "data")

    def site_with_a_sitting(self) -> Path:
        """`size.writers` simulated writers, of whom the first `size.seats` have been sitting an exam for hours."""

        def build(data: Path) -> None:
            write_writers(self.scratch / "writers", self.size.writers)
            command("enroll", "--from", self.scratch / "writers", "--data", data)
            journals.hold_a_sitting(data, self.size.seats)

        return self._kept(f"{self.size.writers} writers and {self.size.seats} seats", build)

    def site_with_open_sessions(self) -> Path:
        def build(data: Path) -> None:
            write_writers(self.scratch / "writers", SMALL.writers)
            command("enroll", "--from", self.scratch / "writers", "--data", data)
            journals.leave_sessions_open(data, self.size.pens)

        return self._kept(f"{self.size.pens} open sessions", build)

    def _kept(self, name: str, build: Callable[[Path], None]) -> Path:
        """Built anew when the models change, since snapshots and pinned profiles depend on them."""
        home = self.cache / name
        data, built = home / "data", home / f"built for {zlib.crc32(Toolkit.choose(Plugins()).identity.encode()):x}"
        if not built.exists():
            print(f"building {home}", file=sys.stderr)
            shutil.rmtree(home, ignore_errors=True)
            build(data)
            built.touch()
        with closing(site_at(data).store) as store:
            store.journal  # noqa: B018 (opening it brings it up to date, which is not what is timed)
        return data
