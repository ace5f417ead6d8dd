"""What a stroke costs the workers, NATS and PostgreSQL, in fleets of several shapes on this machine.

    python benchmarks/fleet.py [--corpus iam-dev.npz] [--pens 1000]

Each pen has its own account and TLS connection, and sends a stroke a second. It prints a Markdown table.
"""

import argparse
import json
import resource
import selectors
import sys
import time
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import paho.mqtt.client as paho
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from brokers import Client
from fleet_rig import Fleet
from rig import eventually, message
from speed.ink import hands

from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.enrolling import enroll

PARTITIONS, WARM_UP, SECONDS = 16, 20, 40
HEADER = "Workers | NATS nodes | Pens' QoS | Workers, µs | NATS, µs | PostgreSQL, µs | Log written, kB | Delay, p99 ms"
HEADER += " | A worker's MB | A node's MB"


class Shape(NamedTuple):
    workers: int
    nodes: int
    qos: int


SHAPES = Shape(1, 1, 0), Shape(1, 1, 1), Shape(1, 3, 0), Shape(3, 3, 0), Shape(3, 3, 1)


def cpu_seconds(pids):
    family = [each for pid in pids for each in (psutil.Process(pid), *psutil.Process(pid).children())]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def megabytes(pids):
    return max(psutil.Process(pid).memory_info().rss for pid in pids) >> 20


class Pens:
    """Many connections, and no threads."""

    def __init__(self, fleet, names):
        self.clients, self.selector, self.acknowledged = {}, selectors.DefaultSelector(), {}
        for number, name in enumerate(names):
            access = fleet.nodes(name, first=number)[0]
            client = self.clients[name] = paho.Client(paho.CallbackAPIVersion.VERSION2, userdata=name)
            client.username_pw_set(access.username, access.password)
            client.tls_set_context(access.tls)
            client.on_connect = lambda client, name, *_: client.subscribe(f"wid/pens/{name}/ack")
            client.on_message = lambda _, name, ack: self.acknowledged.update({name: json.loads(ack.payload)["next"]})
            client.connect(access.host, access.port, keepalive=3600)
            self.selector.register(client.socket(), selectors.EVENT_READ, client)
            while not client.is_connected():
                self.listen(0.01)

    def listen(self, seconds):
        for key, _ in self.selector.select(seconds):
            while not key.data.loop_read() and key.fileobj.pending():
                pass


def measure(folder, shape, count, writers):
    names = [f"pen-{number}" for number in range(count)]
    with redirect_stderr(StringIO()), Fleet(folder, names, shape.nodes, PARTITIONS) as fleet:
        files = [[InkFile.of("a page", page) for page in pages[:4]] for pages in writers]
        enroll(fleet.site, [(f"writer {n}", own) for n, own in enumerate(files)])
        fleet.await_served_by([fleet.add_worker() for _ in range(shape.workers)])
        inks = [[stroke for page in pages[4:] for stroke in page] for pages in writers]
        pens, sent, delays = Pens(fleet, names), {}, []

        def hear(_client, _data, received):
            verdict = json.loads(received.payload)
            delays.append(time.perf_counter() - sent.get((verdict["pen"], verdict["strokes"][1] - 1), np.nan))

        listener = fleet.enter_context(Client(fleet.broker.access("listener", "consumer")))
        listener.mqtt.on_message = hear
        listener.subscribe("wid/pens/+/writer")
        workers, nodes = [each.process.pid for each in fleet.workers], [each.pid for each in fleet.broker.processes]

        def spent():
            (logged,) = fleet.postgres.execute("SELECT pg_current_wal_lsn() - '0/0'")
            cpu = [1e6 * cpu_seconds(pids) for pids in (workers, nodes, [fleet.postgres.pid])]
            return np.array([*cpu, int(logged) / 1000])

        # Pens begin at different times, or all their verdicts would fall due together.
        written, began = dict.fromkeys(names, 0), time.perf_counter()
        for second in range(WARM_UP + SECONDS):
            if second == WARM_UP:
                before = spent()
                delays.clear()
            for number, name in enumerate(names):
                pens.listen(0)
                time.sleep(max(began + second + number / count - time.perf_counter(), 0))
                if second >= number % WARM_UP:
                    seq, written[name] = written[name], written[name] + 1
                    sent[name, seq] = time.perf_counter()
                    payload = message([inks[number % len(inks)][seq]], seq)
                    pens.clients[name].publish(f"wid/pens/{name}/ink", payload, shape.qos)
        fleet.postgres.execute("CHECKPOINT")  # or the cost of writing the pages would fall outside the run
        *cpu, logged = (spent() - before) / (count * SECONDS)
        eventually(lambda: pens.listen(0.1) or pens.acknowledged == written)
        delay = 1000 * np.nanpercentile(delays, 99)
        return *shape, *map(round, cpu), round(logged, 1), round(delay), megabytes(workers), megabytes(nodes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="real ink; by default it is simulated")
    parser.add_argument("--pens", type=int, default=1000)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    print(f"| {HEADER} |\n{'|---' * len(HEADER.split('|'))}|")
    for shape in SHAPES:
        with TemporaryDirectory() as scratch:
            row = measure(Path(scratch), shape, options.pens, hands(options.corpus))
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
