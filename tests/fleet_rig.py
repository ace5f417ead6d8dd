"""Real workers on loopback, with the NATS cluster and the PostgreSQL server that they share."""

import json
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack

from brokers import Broker
from postgres_server import Postgres
from rig import eventually, site_at

from wid_stream.daemon.broker import free_port


class Worker:
    def __init__(self, broker):
        self.port = free_port()
        data = broker.folder / f"worker-{self.port}"
        self.log = data.with_suffix(".log")
        with self.log.open("w") as log:
            words = "serve", "--http-port", self.port, "--data", data
            self.process = broker.spawn(*words, stdout=subprocess.DEVNULL, stderr=log)

    def get(self, path, secret=None):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", headers=headers)
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30).read().decode()

    @property
    def partitions(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return json.loads(self.get("/health"))["partitions"]
        except urllib.error.URLError:
            return []


class Fleet(ExitStack):
    def __init__(self, folder, pens, nodes=3, partitions=8, postgres="", **settings):
        super().__init__()
        self.partitions, self.workers = partitions, []
        with ExitStack() as stack:
            self.postgres = stack.enter_context(Postgres(options=postgres))
            database = stack.enter_context(self.postgres.database())
            settings |= {"database": database, "partitions": partitions, "log_format": "json"}
            self.broker = stack.enter_context(Broker(folder, "nats", nodes, pens, ["listener"], **settings))
            self.site = site_at(folder / "data", database=database)
            self.push(stack.pop_all())

    def add_worker(self):
        self.workers.append(worker := Worker(self.broker))
        self.callback(worker.process.wait)
        self.callback(worker.process.kill)
        return worker

    def nodes(self, name, role="pen", first=0):
        count = len(self.broker.ports)
        return [self.broker.access(name, role, (first + node) % count) for node in range(count)]

    def is_served_by(self, workers):
        """Every partition once, and evenly."""
        shares = [worker.partitions for worker in workers]
        whole = sorted(partition for share in shares for partition in share) == list(range(self.partitions))
        return whole and max(map(len, shares)) - min(map(len, shares)) <= 1

    def await_served_by(self, workers):
        eventually(lambda: self.is_served_by(workers))
