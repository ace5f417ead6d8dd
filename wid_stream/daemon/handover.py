"""Takes partitions up and lets them go, as a worker's claims change. A single daemon takes up its one, once."""

import logging

from wid_stream.daemon.clock import Moment
from wid_stream.daemon.open_streams import OpenStreams
from wid_stream.db import erasure
from wid_stream.db.claims import Claims
from wid_stream.db.journal import OutboxMessage
from wid_stream.db.store import Store
from wid_stream.wire import partition_of

log = logging.getLogger(__name__)


class Handover:
    """Brings the partitions that are `served` in line with those that are claimed."""

    def __init__(self, store: Store, claims: Claims) -> None:
        self._store, self._claims = store, claims
        self.served: frozenset[int] = frozenset()

    def rebalance(self, streams: OpenStreams, now: Moment) -> list[OutboxMessage]:
        """Move one partition, so that the others' pens wait little. No change may be waiting for a commit.

        Returns the messages that a partition's last worker left unsent.
        """
        held = self._claims.held
        if len(held) > self._claims.quota:
            self._let_go(max(held), streams)
        elif held - self.served:
            return self._take_up(min(held - self.served), streams, now)
        return []

    def _let_go(self, partition: int, streams: OpenStreams) -> None:
        self.served -= {partition}
        streams.let_go(partition)
        self._claims.release(partition)
        log.info("let go of partition %d", partition, extra={"partition": partition})

    def _take_up(self, partition: int, streams: OpenStreams, now: Moment) -> list[OutboxMessage]:
        partitions = streams.journal.partitions
        with self._claims.writing() as journal:  # writers may have been erased while nobody served it
            erasure.scrub(self._store, journal, lambda pen: partition_of(pen, partitions) == partition)
        streams.take_up(partition, now)
        unsent = streams.journal.unsent(partition)
        self.served |= {partition}
        if self._store.shared:
            log.info("took up partition %d", partition, extra={"partition": partition})
        return unsent
