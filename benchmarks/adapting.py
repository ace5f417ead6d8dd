"""Whether `adapt` helps writers that it never saw, or declines.

    python benchmarks/adapting.py CORPUS.npz [--writers N] [--mislabelled SHARE]

Every other writer enrolls their first four pages, and the site is adapted. If it switches, the other writers are then
enrolled, half at a time, and probed with their last four pages under both sets of models.
"""

import argparse
import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from wid_stream import Site, Stroke
from wid_stream.lab.adaptation.adapting import propose
from wid_stream.lab.evaluation.documents import load_documents
from wid_stream.writers import adapted

PAGES, LENGTHS = 4, (20, 40, 160)

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("corpus", type=Path)
parser.add_argument("--page", type=int, default=170, help="characters in a page")
parser.add_argument("--writers", type=int, help="adapt on no more than so many")
parser.add_argument("--mislabelled", type=float, default=0, help="the share of them who get one page by another")
parser.add_argument("--other-half", action="store_true", help="exchange the two halves")
parser.add_argument("--no-network", action="store_true")
args = parser.parse_args()


def stretches(documents, characters):
    """A writer's ink in stretches of so many characters. A short remainder is left out."""
    strokes = [Stroke.through(drawn.points) for document in documents for drawn in document.strokes]
    written = np.concatenate([document.shares for document in documents]).cumsum()
    bounds = written.searchsorted(np.arange(0, written[-1], characters))
    return [strokes[first:stop] for first, stop in pairwise(bounds) if stop > first]


def probe(site, members, everyone, counts):
    for name in everyone:
        later = [stroke for page in pages[name][PAGES:][-PAGES:] for stroke in page]
        per_character = len(later) / (args.page * len(pages[name][PAGES:][-PAGES:]))
        for length in LENGTHS:
            size = round(length * per_character)
            starts = range(0, len(later) - size, max(size, len(later) // 12))
            for verdict in site.identify_each([later[start : start + size] for start in starts]):
                if name in members:
                    counts[
                        "top-1 errors", length, verdict.candidates[0].writer != name if verdict.candidates else True
                    ] += 1
                    counts["named", length, verdict.writer == name] += 1
                else:
                    counts["strangers named", length, verdict.writer is not None] += 1


site = Site()
pages = {name: stretches(own, args.page) for name, own in sorted(load_documents(site.plugins, args.corpus).items())}
names = [name for name, own in pages.items() if len(own) > PAGES]
seen, unseen = names[args.other_half :: 2][: args.writers], names[not args.other_half :: 2]
for place, name in enumerate(seen):
    own = pages[name][:PAGES]
    if place < args.mislabelled * len(seen):
        own[-1] = pages[seen[place - 1]][-1]
    site.enroll(name, own)

proposal = propose(site, tune_network=not args.no_network)
print(json.dumps({"writers": len(seen), "notes": proposal.notes, "declined": proposal.declined}))
for attempt in proposal.attempts:
    print(
        json.dumps(
            {attempt.name: {each.measure: [each.before.percent, each.after.percent] for each in attempt.measured}}
        )
    )
if proposal.models:
    before, after = Counter(), Counter()
    for members in (unseen[::2], unseen[1::2]):
        for name in members:
            site.enroll(name, pages[name][:PAGES])
        probe(site, members, unseen, before)
        adapted.switch_to(site, proposal.models)
        probe(site, members, unseen, after)
        adapted.undo(site)
        for name in members:
            site.writers.erase(name)
    for key in sorted({key[:2] for key in before}):
        percents = [round(100 * own[*key, True] / (own[*key, True] + own[*key, False]), 1) for own in (before, after)]
        print(json.dumps({"unseen writers": key[0], "characters": key[1], "before and after": percents}))
