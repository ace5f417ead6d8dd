"""Character error of the example consumer: generic, routed by the verdicts, and routed perfectly.

    python benchmarks/routing.py CORPUS.npz

Each writer's first four pages enroll them and adapt their reader, and their other pages are read.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from wid_stream import Site, Stroke
from wid_stream.lab.corpus import read_packed

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from adapted_reader import adapt, read


def edit_distance(one, other):
    previous, symbols = np.arange(len(other) + 1), np.array(list(other))
    ramp = previous.copy()
    for symbol in one:
        best = previous + 1
        best[1:] = np.minimum(best[1:], previous[:-1] + (symbols != symbol))
        previous = ramp + np.minimum.accumulate(best - ramp)
    return int(previous[-1])


pages = defaultdict(list)
for page in read_packed(Path(sys.argv[1])):
    ink = [Stroke.through(points) for unit in page.units for points in unit.trace.strokes()]
    pages[page.writer].append((ink, "".join(unit.text for unit in page.units).replace(" ", "")))

site, corrections = Site(), {}
for writer, own in pages.items():
    site.enroll(writer, [ink for ink, _ in own[:4]])
    corrections[writer] = adapt(own[:4])

errors, characters = Counter(), 0
for writer, own in pages.items():
    for (ink, truth), verdicts in zip(own[4:], site.timelines([ink for ink, _ in own[4:]]), strict=True):
        turns = list({verdict.turn: verdict for verdict in verdicts}.values())
        stops = [*(turn.strokes[0] for turn in turns[1:]), len(ink)]
        routed = [
            read(ink[turn.strokes[0] : stop], corrections.get(turn.writer))
            for turn, stop in zip(turns, stops, strict=True)
        ]
        texts = {"generic": read(ink), "routed": "".join(routed), "perfect": read(ink, corrections[writer])}
        errors.update({way: edit_distance(text.replace(" ", ""), truth) for way, text in texts.items()})
        characters += len(truth)
print(
    json.dumps({"characters": characters} | {way: round(100 * count / characters, 2) for way, count in errors.items()})
)
