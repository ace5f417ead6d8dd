"""A real daemon behind Mosquitto, with the times at which things were heard from it."""

import json
import time
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from pathlib import Path

import httpx
import psutil
from rig import Hall, eventually, listening, site_at

from wid_stream.db import tokens


class Served(Hall):
    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.verdicts: dict[str, list[tuple[float, dict]]] = defaultdict(list)  # by pen

    def start_daemon(self) -> None:
        began = time.perf_counter()
        super().start_daemon()
        assert self.daemon.poll() is None, "the daemon did not start"
        eventually(lambda: listening(self.http_port))
        self.ready_after, self.process = time.perf_counter() - began, psutil.Process(self.daemon.pid)

    @cached_property
    def http(self) -> httpx.Client:
        with closing(site_at(self.data).store) as store:
            _, secret = tokens.create(store, "benchmark", "administrator")
        return httpx.Client(
            base_url=f"http://127.0.0.1:{self.http_port}",
            headers={"Authorization": f"Bearer {secret}"},
            event_hooks={"response": [httpx.Response.raise_for_status]},
            timeout=120,
            trust_env=False,
        )

    def cpu(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._family())

    def is_idle(self) -> bool:
        return self.process.cpu_percent(0.5) < 25

    def catch_up(self) -> None:
        """Wait until the daemon has read whatever ink was waiting, which would slow all that is timed."""
        eventually(self.is_idle, seconds=900)

    def memory(self) -> str:
        return f"{sum(each.memory_info().rss for each in self._family()) / 1e6:.0f} MB"

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def _hear(self, client, data, received) -> None:
        if received.topic.endswith("/writer"):
            verdict = json.loads(received.payload)
            self.verdicts[verdict["pen"]].append((time.perf_counter(), verdict))
        super()._hear(client, data, received)
