"""The daemon's MQTT connection, by itself."""

import asyncio
from contextlib import closing

import paho.mqtt.client as paho
import pytest
from rig import Hall, eventually

from wid_stream.client.access import Access
from wid_stream.daemon.link import PRIVATE_NAMES, Link, Role, check_paho
from wid_stream.errors import UserError


@pytest.mark.parametrize("name", PRIVATE_NAMES)
def test_a_paho_that_lacks_a_private_method_is_refused(name, monkeypatch):
    check_paho()
    monkeypatch.delattr(paho.Client, name)
    with pytest.raises(UserError, match=name):
        check_paho()


@pytest.mark.parametrize(
    ("batches", "full"),
    [
        ([32, 32, 32, 20, 32], [True, True, True, False, True]),
        ([3, 3, 9, 9], [False] * 4),
        ([256, 90, 91, 90, 230], [True, False, False, False, True]),
        ([1024] + [32] * 64, [True] + [False] * 63 + [True]),
    ],
)
def test_a_brokers_window_is_learnt_from_the_batches(batches, full):
    link = Link(Access("127.0.0.1", 1883), Role(0, "daemon", [], None, durable=True))  # it never connects
    for size, expected in zip(batches, full, strict=True):
        link.ack(range(1, size + 1))
        assert link.window_was_full is expected


@pytest.mark.system
def test_a_link_that_is_stopped_just_after_saying_online_says_offline(site, monkeypatch):
    async def begin_and_be_cancelled():
        with closing(Link(Access("127.0.0.1", hall.port), Role(0, "daemon", [], "wid/status", durable=False))) as link:
            send = link.send

            def send_and_cancel(topic, payload, **options):
                if payload == b"online":
                    asyncio.current_task().cancel()
                    # The broker's answer must not be read before the cancellation takes effect.
                    monkeypatch.setattr(
                        link._client, "exchange", lambda: (link._client.loop_write(), monkeypatch.undo())
                    )
                return send(topic, payload, **options)

            link.send = send_and_cancel
            await link.begin()

    with Hall(site.settings.data) as hall:
        hall.kill_daemon()
        eventually(lambda: hall.statuses == ["online", "offline"])
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(begin_and_be_cancelled())
        eventually(lambda: hall.statuses == ["online", "offline"] * 2, seconds=15)
