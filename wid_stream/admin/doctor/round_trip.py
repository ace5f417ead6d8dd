"""Messages sent through one node, between a pen and a spare of the daemon's account, and on to the daemon.

They hold no ink, so the daemon answers with an error and stores nothing; and at QoS 0 the broker keeps none.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from itertools import count

import aiomqtt
import msgspec

from wid_stream.admin.doctor.finding import Finding, fault, ok, warning
from wid_stream.client.access import Access
from wid_stream.logins import PROBE
from wid_stream.settings import MOST_PARTITIONS, Settings
from wid_stream.wire import INK_LEAVES, Ack, Topics, partition_of

PATIENCE = 10.0  # seconds
REWRITE = "run `wid-stream broker-config`, and restart the broker with its files"


class Listener:
    """A client, and the last thing that it heard on each topic."""

    def __init__(self, client: aiomqtt.Client) -> None:
        self.client, self.heard = client, dict[str, bytes]()

    async def listen(self, *topics: str) -> None:
        """Subscribe to topics."""
        await self.client.subscribe([(topic, 0) for topic in topics])

    async def hears(self, ending: str) -> bool:
        """Wait a while for a message on a topic that ends so, and say whether one came."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while not self.has_heard(ending):
                    message = await anext(self.client.messages)
                    self.heard[message.topic.value] = bytes(message.payload)
        return self.has_heard(ending)

    def has_heard(self, ending: str) -> bool:
        """Whether a message has come on a topic that ends so."""
        return any(topic.endswith(ending) for topic in self.heard)


def pen_of_last_partition(partitions: int) -> str:
    """A pen of the last partition, which any other number of partitions would put elsewhere."""
    last, more = partitions - 1, range(partitions + 1, MOST_PARTITIONS + 1)
    pens = (pen for number in count() if partition_of(pen := f"{PROBE}-{number}", partitions) == last)
    return next(pen for pen in pens if all(partition_of(pen, number) != last for number in more))


async def round_trip(settings: Settings, node: Access) -> list[Finding]:
    """Check a node's mapping of partitions, a pen's rights, and the daemon's answer."""
    has_accounts = bool(settings.broker and node.username)
    as_pen = replace(node, username=PROBE) if has_accounts else replace(node, username=None, password=None)
    async with aiomqtt.Client(**node.beside_daemon().options) as one, aiomqtt.Client(**as_pen.options) as other:
        spare, pen = Listener(one), Listener(other)
        if wrong := await _check_mapping(settings, node, spare):
            return [wrong]
        findings = [await _check_rights(settings, node, spare, pen)]
        return findings if findings[0].state == "fault" else [*findings, await _check_daemon(settings, node, pen)]


async def _check_mapping(settings: Settings, node: Access, spare: Listener) -> Finding | None:
    topics, partitions = Topics(settings.prefix), settings.partitions
    pen = pen_of_last_partition(partitions or 1)
    for leaf in INK_LEAVES:
        await spare.listen(*_wherever(topics, pen, leaf))
        await spare.client.publish(topics.pen(pen, leaf), b"{}")
        if not await spare.hears(f"/{pen}/{leaf}"):
            return fault(f"{node} passes on no ink under the prefix {settings.prefix}; {REWRITE}")
        expected = topics.partition(partitions - 1, pen, leaf) if partitions else topics.pen(pen, leaf)
        if expected not in spare.heard:
            return fault(f"{node} does not divide the pens as partitions = {partitions or 'none'} needs; {REWRITE}")
    return None


async def _check_rights(settings: Settings, node: Access, spare: Listener, pen: Listener) -> Finding:
    """What is forbidden is sent first, so it would have come by the time that what is allowed does."""
    topics, neighbour = Topics(settings.prefix), f"{PROBE}-neighbour"
    await spare.listen(*_wherever(topics, neighbour, "ink"), *_wherever(topics, PROBE, "ink"))
    await pen.listen(
        topics.status, topics.pen(PROBE, "error"), *(topics.pen(each, "ack") for each in (neighbour, PROBE))
    )
    for each in (neighbour, PROBE):
        await pen.client.publish(topics.pen(each, "ink"), b"{}")
        await spare.client.publish(topics.pen(each, "ack"), msgspec.json.encode(Ack("doctor", 0)))
    if not (await spare.hears(f"/{PROBE}/ink") and await pen.hears(f"/{PROBE}/ack")):
        return fault(f"at {node} a pen cannot write its ink or read its acks; {REWRITE}")
    if not (settings.broker and node.username):
        return ok(f"{node} carries a pen's ink and acks")
    if spare.has_heard(f"/{neighbour}/ink") or pen.has_heard(f"/{neighbour}/ack"):
        return fault(f"at {node} a pen can use another pen's topics; {REWRITE}")
    return ok(f"at {node} a pen can use its own ink and acks, and not another's")


async def _check_daemon(settings: Settings, node: Access, pen: Listener) -> Finding:
    if pen.heard.get(Topics(settings.prefix).status) != b"online":
        return warning(f"no daemon is online at {node}; start it, or see why in its log")
    if not await pen.hears(f"/{PROBE}/error"):
        return fault(f"the daemon is online at {node}, but gave no answer in {PATIENCE:.0f} s; see its log and /health")
    return ok(f"the daemon answers a pen through {node}")


def _wherever(topics: Topics, pen: str, leaf: str) -> tuple[str, str]:
    return topics.pen(pen, leaf), topics.partition("+", pen, leaf)
