"""Measures a broker's window: how many QoS 1 messages it sends a subscriber that has acknowledged none."""

import asyncio
import time
from contextlib import closing

from wid_stream.admin.doctor.finding import Finding, ok, warning
from wid_stream.client.access import Access
from wid_stream.daemon.link import AMPLE_WINDOW, Link, Role
from wid_stream.logins import PROBE
from wid_stream.wire import Topics

QUIET = 3.0  # seconds without a message, after which no more are expected


async def check_window(node: Access, topics: Topics) -> Finding:
    """Whether the window suits the daemon, which acknowledges ink only once it is on disk."""
    topic = topics.pen(PROBE, "window")
    with closing(Link(node.beside_daemon(), Role(None, "", [topic], None, durable=False))) as link:
        await link.begin()
        for _ in range(AMPLE_WINDOW):
            link.send(topic, b"{}", qos=1)
        received, last_at = 0, time.monotonic()
        while received < AMPLE_WINDOW and time.monotonic() - last_at < QUIET:
            await asyncio.sleep(0.02)
            if arrived := link.read():
                received, last_at = received + len(arrived), time.monotonic()
    if received >= AMPLE_WINDOW:
        return ok(f"{node} lets enough messages await the daemon's ack")
    return warning(
        f"{node} lets only {received} messages await the daemon's ack, so a burst of ink may overflow its queue and "
        "be dropped; raise its limit on messages in flight to 256, and that on queued messages"
    )
