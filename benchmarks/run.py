"""Times every feature through each interface, on a small input and on one ten or more times larger.

    python benchmarks/run.py [NAME ...] [--corpus iam-dev.npz] [--update docs/performance.md]

It prints a Markdown table, and needs Mosquitto and Node.js.
The first run builds about 7 GB of inputs, which later runs use again.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "formats")]

from speed import apps, commands, console, exams, library, pens  # noqa: E402
from speed.inputs import LARGE, SMALL, Inputs  # noqa: E402

BENCHMARKS = {
    each.__name__: each
    for each in (
        pens.live,
        pens.restart,
        pens.changes,
        commands.files,
        commands.registry,
        console.pages,
        apps.apps,
        exams.hall,
        library.site,
        library.readers,
        library.pen,
    )
}
HEADER = ("Through", "What", "Small input", "Takes", "Large input", "Takes")


def line(cells) -> str:
    return f"| {' | '.join(cells)} |"


def updated(document: str, rows: list[str]) -> str:
    """With those of its table's rows renewed that were measured. The page chooses which rows it shows."""
    table = re.search(rf"^{re.escape(line(HEADER))}\n.*\n((?:\|.*\n)*)", document, re.MULTILINE)
    measured = {tuple(row.split("|")[1:3]): row for row in rows}
    shown = [measured.get(tuple(row.split("|")[1:3]), row) for row in table[1].splitlines()]
    return document[: table.start(1)] + "".join(f"{row}\n" for row in shown) + document[table.end(1) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--corpus", type=Path, help="real ink for the files and the pens; by default it is simulated")
    parser.add_argument("--cache", type=Path, default=user_cache_path("wid-stream") / "benchmarks")
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    parser.add_argument("--pens", type=int, default=LARGE.pens, help="in the large input; a quarter as many web pens")
    parser.add_argument("--update", type=Path, metavar="FILE.md", help="renew the rows of this page's table")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark named {', '.join(unknown)}")

    print(line(HEADER), "|---" * len(HEADER) + "|", sep="\n", flush=True)
    rows = []
    for name in options.names or BENCHMARKS:
        cells = defaultdict(list)
        for size in (SMALL,) if options.small else (SMALL, LARGE._replace(pens=options.pens)):
            with TemporaryDirectory() as scratch:
                for figure in BENCHMARKS[name](Inputs(size, options.cache, Path(scratch), options.corpus)):
                    cells[figure.through, figure.what] += figure.given, figure.result
        for feature, own in cells.items():
            rows.append(line([*feature, *own, "", ""][: len(HEADER)]))
            print(rows[-1], flush=True)
    if options.update:
        options.update.write_text(updated(options.update.read_text(), rows))


if __name__ == "__main__":
    main()
