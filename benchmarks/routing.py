"""Character error of the example consumer: generic, routed by the verdicts, and routed perfectly.

    python benchmarks/routing.py CORPUS.npz

Each writer's first four pages enroll them and adapt their reader, and their other pages are read.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from wid_stream.engine.analysis import read_whole
from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.context import Context
from wid_stream.engine.offline import run_offline
from wid_stream.engine.policy import Policy
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.corpus import read_corpus
from wid_stream.lab.trials import gallery_of

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from adapted_reader import PLUGINS, adapt, read


def edit_distance(one, other):
    previous, symbols = np.arange(len(other) + 1), np.array(list(other))
    ramp = previous.copy()
    for symbol in one:
        best = previous + 1
        best[1:] = np.minimum(best[1:], previous[:-1] + (symbols != symbol))
        previous = ramp + np.minimum.accumulate(best - ramp)
    return int(previous[-1])


pages = defaultdict(list)
for page in read_corpus(Path(sys.argv[1])):
    ink = [drawn for unit in page.units for drawn in unit.trace.drawn()]
    pages[page.writer].append((ink, "".join(unit.text for unit in page.units).replace(" ", "")))
writers = list(pages.values())

toolkit = Toolkit.choose(PLUGINS)
enrolled = [
    [each.statistic for page in read_whole(toolkit, [ink for ink, _ in own[:4]]) for each in page] for own in writers
]
context = Context(gallery_of(toolkit, enrolled, trained_weights(toolkit, None)), Policy())
corrections = {number: adapt(own[:4]) for number, own in enumerate(writers, 1)}

errors, characters = Counter(), 0
for number, own in enumerate(writers, 1):
    for (ink, truth), decisions in zip(own[4:], run_offline(context, [ink for ink, _ in own[4:]]), strict=True):
        turns = list({decision.turn: decision for decision in decisions}.values())
        stops = [*(turn.first for turn in turns[1:]), len(ink)]
        routed = [
            read(ink[turn.first : stop], corrections.get(turn.writer)) for turn, stop in zip(turns, stops, strict=True)
        ]
        texts = {"generic": read(ink), "routed": "".join(routed), "perfect": read(ink, corrections[number])}
        errors.update({way: edit_distance(text.replace(" ", ""), truth) for way, text in texts.items()})
        characters += len(truth)
print(
    json.dumps({"characters": characters} | {way: round(100 * count / characters, 2) for way, count in errors.items()})
)
