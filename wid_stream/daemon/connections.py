"""The daemon's connections to the broker: one for each partition and, in a fleet, one of the worker's own."""

import asyncio
import random
from collections.abc import Callable, Set

from wid_stream.client.access import broker_nodes
from wid_stream.daemon.link import Link, ReconnectingLink, Role, check_paho
from wid_stream.site import Site
from wid_stream.wire import INK_LEAVES, Topics


class Connections:
    """The links that a worker needs. `confirm_claims` raises if its partitions are no longer its own."""

    def __init__(self, site: Site, worker: str, confirm_claims: Callable[[], None]) -> None:
        check_paho()
        self._settings, self._topics, self._confirm_claims = site.settings, Topics(site.settings.prefix), confirm_claims
        self._identifier = f"wid-{site.store.id}"  # random: whoever guessed it could wipe the backlog
        self._nodes = broker_nodes(site.settings)
        random.shuffle(self._nodes)
        self._by_partition: dict[int | None, ReconnectingLink] = {}
        if site.settings.partitions:
            own = Role(None, f"{self._identifier}-{worker}", (), self._topics.worker(worker), durable=False)
            self._by_partition[None] = ReconnectingLink(self._nodes, own, lambda: None)

    @property
    def links(self) -> list[Link]:
        """The links that are up."""
        return [link for connection in list(self._by_partition.values()) if (link := connection.link)]

    @property
    def publisher(self) -> Link | None:
        """The link that publishes."""
        connection = self._by_partition.get(None if self._settings.partitions else 0)
        return connection.link if connection else None

    @property
    def connected(self) -> bool:
        """Whether every link is up."""
        return 0 < len(self._by_partition) == len(self.links)

    @property
    def trouble(self) -> str | None:
        """Why a connection is down, once that is known."""
        return next((each.trouble for each in list(self._by_partition.values()) if each.trouble), None)

    def serve(self, partitions: Set[int]) -> None:
        """Keep a connection for each of these partitions, and for no other.

        A partition's connection is its own, so that whoever takes it over also gets its backlog at the broker.
        """
        for partition, connection in list(self._by_partition.items()):
            if connection.task.done():
                connection.task.result()
            if partition is not None and partition not in partitions:
                self._by_partition.pop(partition).task.cancel()
        for partition in partitions - self._by_partition.keys():
            # A worker that wakes from a freeze must not throw its successor off the broker.
            self._by_partition[partition] = ReconnectingLink(self._nodes, self._role(partition), self._confirm_claims)

    async def close(self) -> None:
        """Say goodbye on every link, and end it."""
        for connection in self._by_partition.values():
            connection.task.cancel()
        await asyncio.gather(*(connection.task for connection in self._by_partition.values()), return_exceptions=True)

    def _role(self, partition: int) -> Role:
        topics = self._topics
        status = None if partition else topics.status  # while any worker lives, one of them has partition 0
        if self._settings.partitions:
            wanted = [topics.partition(partition, "+", leaf) for leaf in INK_LEAVES] + ([status] if status else [])
        else:
            wanted = [topics.pen("+", leaf) for leaf in INK_LEAVES]
        durable = bool(self._settings.broker)  # the embedded broker flags queued messages as retained
        return Role(partition, f"{self._identifier}-{partition}", wanted, status, durable)
