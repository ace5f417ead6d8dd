"""Feed damaged ink files to the readers, and fail on a slow read or any exception but `InkError`.

python benchmarks/fuzz_readers.py --seconds 60 --seed 1 [MORE_SAMPLES ...]
"""

import argparse
import gzip
import io
import random
import re
import resource
import runpy
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from wid_stream import InkError, Stroke
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import read_ink

MEMORY = 2 * 2**30
SLOWEST = 3  # seconds of processor time for one file
TOKEN = re.compile(rb"[\w.]+")
SPLICES = [
    *rb"""0 -1 1e999 nan -inf 1,234 1.234,5 50% 1:2 0001-01-01T00:00""".split(),
    *rb"""null true [] {} "" ' " * ? # #FF T , ; < > &""".split(),
    *rb"x y t pen_up eos event down move up idx tool eraser pointers timestamp trace context brush".split(),
    *(b"", b" ", b"\n", b"\r", b"\t", b"\0", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"9" * 5000, b"\\ud800"),
]
OFFICE = b"""<ink><definitions><context xml:id="c"><inkSource xml:id="s"><traceFormat><channel name="X"/>
<channel name="Y" orientation="-ve"/><channel name="T" units="s"/><intermittentChannels><channel name="S"/>
</intermittentChannels></traceFormat></inkSource></context><brush xml:id="b" brushRef="#a"/>
<trace xml:id="d">1 2 3</trace></definitions><traceGroup contextRef="#c" brushRef="#b">
<trace xml:id="t" timeOffset="4">1 2 3 T,'1'-2'1,"0"1"0 F,*-1 0?</trace><trace priorRef="#t">1 2 3 T</trace>
<traceView traceDataRef="#d"/></traceGroup></ink>"""
EVENTS = b"Log\nx;y;time;event;tool\n1,5;2;10:00:00.1;down;pen\n1.002,5;3;10:00:00.2;move;pen\n3;4;10:00:01;up;pen\n"
PAD = b'[{"points": [{"time": 1, "x": 1, "y": 2, "pressure": 0.5}, {"time": 9, "x": 3, "y": 4}]}]'
SCENE = b"""{"type": "excalidraw", "elements": [{"type": "freedraw", "x": 1, "y": 2, "angle": 0.5,
"points": [[0, 0], [3, 4]], "pressures": [0.5, 1]}]}"""


class TooSlow(BaseException):
    """Not an `Exception`, so that no reader can report it as damage."""


def own_samples() -> list[tuple[str, bytes]]:
    writers = runpy.run_path(str(Path(__file__).parents[1] / "tests/formats/format_writers.py"))["WRITERS"]
    ink = [Stroke([1.5, 2, 3], [4, 5.5, 6], [start, start + 8, start + 16], [0.2, 0.4, 0.6]) for start in (0, 200)]
    with zipfile.ZipFile(package := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("content.xml", "<xournal><page><stroke>1 2 3 4</stroke></page></xournal>")
    others = {"office.inkml": OFFICE, "events.csv": EVENTS, "pad.json": PAD, "a.excalidraw": SCENE}
    return [*((name, write(ink)) for name, write in writers.items()), *others.items(), ("zip.xopp", package.getvalue())]


def mutate(content: bytes, rng: random.Random) -> bytes:
    if content.startswith(b"\x1f\x8b") and rng.random() < 0.8:
        return gzip.compress(mutate(gzip.decompress(content), rng), 1, mtime=0)
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randint(0, len(content))
        end = start + rng.choice((0, 1, 1, 4, 30))
        if rng.random() < 0.5 and (token := TOKEN.search(content, start)):
            start, end = token.span()
        old, elsewhere = content[start:end], rng.randint(0, len(content))
        new = rng.choice(
            (rng.choice(SPLICES), rng.randbytes(len(old)), old[:40] * rng.choice((2, 500)), content[elsewhere:][:20])
        )
        content = content[:start] if rng.random() < 0.03 else content[:start] + new + content[end:]
    return content


def too_slow(*_: object) -> None:
    raise TooSlow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    plugins, rng, outcomes = Plugins(), random.Random(options.seed), Counter[str]()
    samples = own_samples() + [(path.name, path.read_bytes()) for path in options.samples]
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, too_slow)
    deadline = time.monotonic() + options.seconds
    while time.monotonic() < deadline and outcomes["failed"] < 5:
        name, content = rng.choice(samples)
        name, content = rng.choice((name, name, "unnamed")), mutate(content, rng)
        signal.setitimer(signal.ITIMER_PROF, SLOWEST)
        try:
            read_ink(name, content, plugins=plugins)
            outcomes["read"] += 1
        except (Exception, TooSlow) as error:
            if isinstance(error, InkError) and "MemoryError" not in str(error):
                outcomes["refused"] += 1
                continue
            outcomes["failed"] += 1
            kept = Path(tempfile.mkdtemp(prefix="fuzz-")) / name
            kept.write_bytes(content)
            print(kept, traceback.format_exc(-3), sep="\n")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("read", "refused", "failed")))
    return bool(outcomes["failed"])


if __name__ == "__main__":
    sys.exit(main())
