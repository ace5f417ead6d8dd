"""Kills the daemon at random while pens write, then watches its memory over long sessions.

    python benchmarks/soak.py [--kills 100]

It needs Mosquitto. The pens forget a stroke once it is acknowledged, so a stroke that was acknowledged and
then lost would leave its session short for good. The ink is simulated.
"""

import argparse
import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rig import NAMES, Hall, drawn, enroll_pages, eventually, gist, page_by, site_at

from wid_stream.db import writers
from wid_stream.engine import reports
from wid_stream.engine.context import Context
from wid_stream.engine.offline import run_offline
from wid_stream.lab.simulated import SimulatedWriter

BURST, LONG_PENS, LONG_PAGES = 10, 40, 10


def survive_kills(site, hall, kills):
    pages = range(-(-kills * BURST // 200))
    scripts = {f"p{n}": [s for page in pages for s in page_by(NAMES[(n + page) % 3], page=page)] for n in range(6)}
    dice = random.Random(0)
    for kill in range(kills):
        for pen, script in scripts.items():
            start = hall.acknowledged(pen)
            hall.send(pen, script[start : (kill + 1) * BURST], start)
        time.sleep(dice.uniform(0, 0.25))
        hall.kill_daemon()
        hall.start_daemon()
    for pen, script in scripts.items():
        start = min(hall.acknowledged(pen), len(script) - 1)
        hall.send(pen, script[start:], start, end=True)
    eventually(lambda: all(map(hall.final, scripts)))

    calm = run_offline(Context(site.galleries().current(), site.policy), [drawn(script) for script in scripts.values()])
    names, lost, changed, verdicts = writers.names(site.store), 0, 0, 0
    for (pen, script), decisions in zip(scripts.items(), calm, strict=True):
        expected = [reports.named(reports.verdict(each, pen, "s", 0), names) for each in decisions]
        changed += {str((v["id"], gist(v))) for v in expected} != {str((v["id"], gist(v))) for v in hall.of(pen)}
        lost, verdicts = lost + len(script) - hall.acknowledged(pen), verdicts + len(expected)
    return {"kills": kills, "verdicts": verdicts, "strokes_lost": lost, "pens_with_other_verdicts": changed}


def long_sessions(hall):
    memory, sent = [], 0
    for page in range(LONG_PAGES):
        strokes = page_by(NAMES[0], page=page)
        for pen in range(LONG_PENS):
            hall.send(f"long{pen}", strokes, sent)
        sent += len(strokes)
        eventually(lambda sent=sent: all(hall.acknowledged(f"long{pen}") == sent for pen in range(LONG_PENS)))
        memory.append(psutil.Process(hall.daemon.pid).memory_info().rss >> 20)
    return {"memory_mb_by_page": memory}


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--kills", type=int, default=100)
with TemporaryDirectory() as scratch:
    site = site_at(Path(scratch, "data"))
    for seed, name in enumerate(NAMES):
        enroll_pages(site, name, [SimulatedWriter(seed).page(680)])
    with Hall(site.settings.data) as hall:
        figures = survive_kills(site, hall, parser.parse_args().kills) | long_sessions(hall)
print(json.dumps(figures))
sys.exit(bool(figures["strokes_lost"] or figures["pens_with_other_verdicts"]))
