"""The daemon, as pens meet it over MQTT."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import sqlalchemy as sql
from rig import eventually, message, save, site_at
from simulate_writers import SHORT_PAGE, name_of

from speed.ink import long_text
from speed.inputs import Inputs
from speed.journals import HOUR
from speed.served import Served
from speed.timing import Figure, command, duration, timed
from wid_stream import blobs
from wid_stream.db import schema, writers
from wid_stream.db.derived import Basis
from wid_stream.lab.simulated import SimulatedWriter

SECONDS = 30  # of writing, at a stroke a second
SESSION, CATCHING_UP = 200, 5000  # strokes, and strokes a second
PROBES_A_SECOND, PROBE_STROKES = 5, 30


def live(inputs: Inputs) -> Iterator[Figure]:
    """A steady state: the pens first catch up to different points of their sessions, so that few end at once."""
    pens, inks = inputs.size.pens, inputs.unenrolled_ink()
    with Served(inputs.site_of_hands()) as served, _watching_the_live_page(served):
        scripts = {f"p{pen}": (inks[pen % len(inks)], 1 + pen * (SESSION - 1) // pens) for pen in range(pens)}
        for pen, (ink, start) in scripts.items():
            served.client.publish(f"wid/pens/{pen}/ink", message(ink[:start], session="0"), qos=1)
            time.sleep(start / CATCHING_UP)
        eventually(lambda: all(map(served.acknowledged, scripts)) and served.is_idle())

        sent, cpu, began = {}, served.cpu(), time.perf_counter()
        turns = random.Random(0).sample(list(scripts.items()), pens)
        for tick, (second, (pen, (ink, start))) in enumerate(product(range(SECONDS), turns)):
            time.sleep(max(began + tick / pens - time.perf_counter(), 0))
            session, number = divmod(start + second, SESSION)
            sent[pen, str(session), number + 1] = time.perf_counter()
            served.send(pen, [ink[number % len(ink)]], number, end=number == SESSION - 1, session=str(session))
        eventually(lambda: all(served.final(pen) for pen, _, stop in sent if stop == SESSION) and served.is_idle())
        cpu = served.cpu() - cpu
        delays = [
            heard - sent[cause]
            for pen, own in served.verdicts.items()
            for heard, verdict in own
            if (cause := (pen, verdict["session"], verdict["strokes"][1])) in sent
        ]
        given = f"{pens:,} pens"
        yield Figure("MQTT", "The daemon's CPU time for a stroke", given, f"{1e6 * cpu / len(sent):.0f} µs")
        yield Figure("MQTT", "From stroke to verdict, 99th percentile", given, duration(np.percentile(delays, 99)))
        yield Figure("MQTT", "The daemon's memory", given, served.memory())


def restart(inputs: Inputs) -> Iterator[Figure]:
    data, given = inputs.site_with_open_sessions(), f"{inputs.size.pens:,} sessions of {HOUR:,} strokes"
    with Served(data) as served:
        assert served.http.get("/health").json()["sessions"] == inputs.size.pens
        yield Figure("MQTT", "Ready again after `kill -9`", given, duration(served.ready_after))


def changes(inputs: Inputs) -> Iterator[Figure]:
    """Each figure comes with the longest that any live verdict took meanwhile, until the daemon had caught up."""
    data, given = inputs.site_with_a_sitting(), f"{inputs.size.writers:,} writers"
    page = save(inputs.scratch / "page.json", SimulatedWriter(10**6).page(600))
    with Served(data) as served:
        yield Figure("MQTT", "Ready after `serve`", given, f"{duration(served.ready_after)}, {served.memory()}")
        http, keys = served.http, {}

        def figure(through: str, what: str, change: Callable[[], object]) -> Figure:
            with _probing(served) as waits:
                took = timed(change)
                time.sleep(2)
            return Figure(through, what, given, f"{duration(took)}; verdicts within {duration(max(waits))}")

        def erase(name: str) -> None:
            command("writers", "erase", name, "--yes", "--data", data)

        def upload() -> None:
            keys["new"] = http.post("/api/writers?name=new", content=page.read_bytes()).json()["id"]

        served.catch_up()
        with _probing(served) as calm:
            time.sleep(3)
        yield Figure("MQTT", "The slowest verdict while nothing changes", given, duration(max(calm)))
        yield figure("Command", "`enroll`, one writer", lambda: command("enroll", "new", page, "--data", data))
        yield figure("Command", "`writers erase`", lambda: erase("new"))
        with _a_fitted_writer(inputs, data) as (_, name):
            yield figure("Command", "`writers erase`, with a refit", lambda: erase(name))
        yield figure("HTTP", "Enrolling one writer", upload)
        yield figure("HTTP", "Erasing one", lambda: http.delete(f"/api/writers/{keys['new']}"))
        with _a_fitted_writer(inputs, data) as (key, _):
            yield figure("HTTP", "Erasing one, with a refit", lambda: http.delete(f"/api/writers/{key}"))


@contextmanager
def _a_fitted_writer(inputs: Inputs, data: Path) -> Iterator[tuple[int, str]]:
    """The dearest kind to erase, since the fit has learned from them. Afterwards they are enrolled again."""
    with closing(site_at(data).store) as store:
        ((stored,),) = store.registry.rows(sql.select(schema.fits.c.basis))
        fitted, keys = (
            blobs.load(stored, Basis).revisions,
            {n: k for k, n in writers.names(store).items()},
        )
    seed = next(seed for seed in reversed(range(inputs.size.writers)) if keys.get(name_of(seed)) in fitted)
    yield keys[name_of(seed)], name_of(seed)
    page = save(inputs.scratch / "again.json", SimulatedWriter(seed).page(SHORT_PAGE))
    command("enroll", name_of(seed), page, "--data", data)
    time.sleep(1)


@contextmanager
def _probing(served: Served) -> Iterator[list[float]]:
    """Sends whole short sessions at a steady pace. The list is filled at the end, with each one's wait."""
    ink, sent, waits, over = long_text(PROBE_STROKES, seed=1), {}, [], threading.Event()

    def probe() -> None:
        while not over.wait(1 / PROBES_A_SECOND):
            pen = f"probe-{time.time_ns()}"
            sent[pen] = time.perf_counter()
            served.client.publish(f"wid/pens/{pen}/ink", message(ink, end=True), qos=1)

    (thread := threading.Thread(target=probe)).start()
    try:
        yield waits
    finally:
        over.set()
        thread.join()
    eventually(lambda: all(map(served.final, sent)))
    waits += [served.verdicts[pen][-1][0] - at for pen, at in sent.items()]


@contextmanager
def _watching_the_live_page(served: Served) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        with served.http.stream("GET", "/api/pens/feed") as feed:
            any(over.is_set() for _ in feed.iter_raw())

    (thread := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
