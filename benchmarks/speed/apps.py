"""The daemon, as apps meet it: the JavaScript pen, run by Node.js, and identifying over HTTP."""

import json
import signal
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from speed.ink import HANDS, PAGES, hands
from speed.inputs import Inputs
from speed.pens import CATCHING_UP, SECONDS, SESSION
from speed.served import Served
from speed.timing import Figure, duration, timed
from wid_stream import Ink
from wid_stream.lab.simulated import SimulatedWriter

PENS = Path(__file__).with_name("web_pens.mjs")


def apps(inputs: Inputs) -> Iterator[Figure]:
    with Served(inputs.site_of_hands()) as served:
        yield from _web_pens(inputs, served)
        yield from _identifying(inputs, served)


def _web_pens(inputs: Inputs, served: Served) -> Iterator[Figure]:
    """The same steady state as for pens that use MQTT."""
    names = [f"web-{number}" for number in range(inputs.size.pens // 4)]
    plan = {
        "url": str(served.http.base_url),
        "tokens": {pen: served.http.post("/api/pen-tokens", json={"pen": pen}).json()["token"] for pen in names},
        "inks": [ink[:SESSION] for ink in inputs.unenrolled_ink()],
        "seconds": SECONDS,
        "session": SESSION,
        "catchingUp": CATCHING_UP // 4,
    }
    words = ["node", PENS]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        try:
            with node.stdin:
                node.stdin.write(msgspec.json.encode(plan))
            assert node.stdout.readline() == b"caught up\n"
            served.catch_up()
            cpu = served.cpu()
            node.send_signal(signal.SIGUSR2)
            result = json.loads(node.stdout.readline())
            cpu = served.cpu() - cpu
        finally:
            node.kill()
    given, delay = f"{len(names)} pens", duration(np.percentile(result["delays"], 99) / 1000)
    delay += "; some pens went offline" if result["interruptions"] else ""
    yield Figure("WebSocket", "The daemon's CPU time for a stroke", given, f"{1e6 * cpu / result['strokes']:.0f} µs")
    yield Figure("WebSocket", "From stroke to verdict, 99th percentile", given, delay)
    yield Figure("WebSocket", "The daemon's memory", given, served.memory())


def _identifying(inputs: Inputs, served: Served) -> Iterator[Figure]:
    """One page by each hand. Simulated writers make up the number if the corpus has too few."""
    own = hands(inputs.corpus)
    for seed in range(len(own), HANDS):
        served.http.post(f"/api/writers?name=simulated-{seed}", content=_as_file(SimulatedWriter(seed).page(600)))
    served.catch_up()
    pages = [_as_file(pages[PAGES - 1]) for pages in own]
    times = [timed(partial(served.http.post, "/api/identify", content=page)) for page in pages]
    result = f"{duration(np.median(times))}; 95% within {duration(np.percentile(times, 95))}"
    yield Figure("HTTP", "`POST /api/identify`, one page", f"{HANDS} writers", result)


def _as_file(strokes) -> bytes:
    return msgspec.json.encode(Ink(strokes))
