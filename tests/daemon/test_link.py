"""The daemon's MQTT connection, by itself."""

import paho.mqtt.client as paho
import pytest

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
