"""Character and word error of the example consumer's recognizers.

    python benchmarks/routing.py CORPUS.npz

Each writer's first four pages enroll them and adapt their recognizer, and their other pages are read in these ways:

    shipped   by the recognizer as the daemon runs it, in 8 bits
    generic   by the same network in floats, as the example runs it
    another   by the next writer's recognizer, which has learned the corpus's device and language, but not this hand
    routed    each turn by the recognizer of the writer whom its verdict names, or else by the generic one
    perfect   by the writer's own recognizer

A line for each writer gives their character errors. The last line gives percentages for all. Spaces count only as the
bounds of words.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from wid_stream import Site, Stroke
from wid_stream.lab.corpus import read_packed

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from writer_recognizer import SITE, Page, adapt, read

ADAPTING_PAGES = 4


def edit_distance(one, other):
    previous, symbols = np.arange(len(other) + 1), np.array(list(other))
    ramp = previous.copy()
    for symbol in one:
        best = previous + 1
        best[1:] = np.minimum(best[1:], previous[:-1] + (symbols != symbol))
        previous = ramp + np.minimum.accumulate(best - ramp)
    return int(previous[-1])


def read_routed(ink, verdicts, adaptations):
    turns = list({verdict.turn: verdict for verdict in verdicts}.values())
    stops = [*(turn.strokes[0] for turn in turns[1:]), len(ink)]
    return " ".join(
        read(SITE.read(ink[turn.strokes[0] : stop]), adaptations.get(turn.writer))
        for turn, stop in zip(turns, stops, strict=True)
    )


def percentages(errors):
    return {"count": errors["count"]} | {
        way: round(100 * count / errors["count"], 2) for way, count in errors.items() if way != "count"
    }


pages = defaultdict(list)
for page in read_packed(Path(sys.argv[1])):
    ink = [Stroke.through(points) for unit in page.units for points in unit.trace.strokes()]
    pages[page.writer].append((ink, " ".join(unit.text for unit in page.units)))

site, adaptations = Site(), {}
for writer, own in pages.items():
    site.enroll(writer, [ink for ink, _ in own[:ADAPTING_PAGES]])
    adaptations[writer] = adapt([Page(writer, SITE.read(ink), text) for ink, text in own[:ADAPTING_PAGES]])

all_characters, words, writers = Counter(), Counter(), list(pages)
for writer, another in zip(writers, [*writers[1:], writers[0]], strict=True):
    probes, characters = pages[writer][ADAPTING_PAGES:], Counter()
    for (ink, truth), verdicts in zip(probes, site.timelines([ink for ink, _ in probes]), strict=True):
        pieces = SITE.read(ink)
        texts = {
            "shipped": " ".join(piece.text for piece in pieces),
            "generic": read(pieces),
            "another": read(pieces, adaptations[another]),
            "routed": read_routed(ink, verdicts, adaptations),
            "perfect": read(pieces, adaptations[writer]),
        }
        for errors, units in ((characters, lambda text: "".join(text.split())), (words, str.split)):
            errors["count"] += len(units(truth))
            errors.update({way: edit_distance(units(text), units(truth)) for way, text in texts.items()})
    all_characters.update(characters)
    print(json.dumps({"writer": writer, **characters}), flush=True)
print(json.dumps({"characters": percentages(all_characters), "words": percentages(words)}))
