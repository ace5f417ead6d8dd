"""The daemon's connections to the broker: one for each partition and, in a fleet, one of the worker's own."""

import asyncio
import random
from collections.abc import Callable, Set

from wid_stream.client.access import broker_nodes
from wid_stream.daemon.link import Link, ReconnectingLink, Role
from wid_stream.site import Site
from wid_stream.wire import INK_LEAVES, Topics


class Connections:
    """`confirm_claims` raises if the partitions are no longer ours."""

    def __init__(self, site: Site, worker: str, confirm_claims: Callable[[], None]) -> None:
        self._settings, self._topics, self._confirm_claims = site.settings, Topics(site.settings.prefix), confirm_claims
        self._identifier = f"wid-{site.store.id}"  # random: whoever guessed it could wipe the backlog
        self._nodes = broker_nodes(site.settings)
        random.shuffle(self._nodes)
        self._lines: dict[int | None, ReconnectingLink] = {}
        if site.settings.partitions:
            own = Role(None, f"{self._identifier}-{worker}", (), self._topics.worker(worker), durable=False)
            self._lines[None] = ReconnectingLink(self._nodes, own, lambda: None)

    @property
    def links(self) -> list[Link]:
        return [link for line in list(self._lines.values()) if (link := line.link)]

    @property
    def publisher(self) -> Link | None:
        """The link that publishes."""
        line = self._lines.get(None if self._settings.partitions else 0)
        return line.link if line else None

    @property
    def connected(self) -> bool:
        return 0 < len(self._lines) == len(self.links)

    def serve(self, partitions: Set[int]) -> None:
        """A partition's connection is its own, so that whoever takes it over also gets its backlog at the broker."""
        for partition, line in list(self._lines.items()):
            if line.task.done():
                line.task.result()
            if partition is not None and partition not in partitions:
                self._lines.pop(partition).task.cancel()
        for partition in partitions - self._lines.keys():
            # A worker that wakes from a freeze must not throw its successor off the broker.
            self._lines[partition] = ReconnectingLink(self._nodes, self._role(partition), self._confirm_claims)

    async def close(self) -> None:
        for line in self._lines.values():
            line.task.cancel()
        await asyncio.gather(*(line.task for line in self._lines.values()), return_exceptions=True)

    def _role(self, partition: int) -> Role:
        topics = self._topics
        status = None if partition else topics.status  # while any worker lives, one of them has partition 0
        if self._settings.partitions:
            wanted = [topics.partition(partition, "+", leaf) for leaf in INK_LEAVES] + ([status] if status else [])
        else:
            wanted = [topics.pen("+", leaf) for leaf in INK_LEAVES]
        durable = bool(self._settings.broker)  # the embedded broker flags queued messages as retained
        return Role(partition, f"{self._identifier}-{partition}", wanted, status, durable)
