"""What the embedded broker lets a client do, with its password and without."""

import asyncio
import queue
import threading
from dataclasses import replace

import paho.mqtt.client as paho
import pytest
from brokers import PATIENCE, Client, Refused
from rig import eventually, run_command

from wid_stream.client.access import broker_nodes
from wid_stream.daemon.broker import embedded_broker, free_port
from wid_stream.logins import EMBEDDED_PASSWORD
from wid_stream.settings import load_settings


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    data = tmp_path_factory.mktemp("embedded")
    (data / "settings.toml").write_text(f"embedded_port = {free_port()}")
    settings, started, done = load_settings(data=data), threading.Event(), threading.Event()

    async def serve():
        async with embedded_broker(settings):
            started.set()
            await asyncio.to_thread(done.wait)

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        assert started.wait(60)
        yield settings
    finally:
        done.set()
        thread.join()


@pytest.fixture
def owner(settings):
    return broker_nodes(settings)[0]


@pytest.fixture
def anyone(settings):
    return broker_nodes(settings, pen="p")[0]


def test_without_the_password_a_client_reads_only_acks_errors_and_the_status(settings, owner, anyone):
    assert (settings.data / EMBEDDED_PASSWORD).stat().st_mode & 0o077 == 0
    leaves = ("ink", "ink/json", "writer", "verdict", "text")
    private = ["wid/alerts", "wid/routes/r/p", *(f"wid/pens/p/{leaf}" for leaf in leaves)]
    public = ["wid/status", "wid/pens/p/error", "wid/pens/p/ack"]
    with Client(owner) as daemon:
        assert daemon.subscribe("wid/#")
        daemon.publish("wid/pens/p/ink", retain=True)
        for access in (anyone, replace(owner, password="a guess")):
            with Client(access) as other:
                assert not any(other.subscribe(topic) for topic in ("#", "wid/#", "wid/pens/+/+", "+/+/+/#", *private))
                assert all(other.subscribe(topic.replace("/p/", "/+/")) for topic in public)
                for topic in (*private, *public):
                    daemon.publish(topic)
                eventually(lambda other=other: other.topics >= set(public))
                assert other.topics == set(public)
        eventually(lambda: daemon.topics == {*private, *public})


def test_without_the_password_a_client_writes_only_ink(owner, anyone):
    with Client(owner) as daemon, Client(anyone) as other:
        daemon.subscribe("wid/#")
        for topic in ("wid/alerts", "wid/status", "wid/pens/q/ack", "wid/pens/q/writer", "wid/pens/q/ink"):
            other.publish(topic)
        assert eventually(lambda: daemon.topics) == {"wid/pens/q/ink"}


def test_a_consumers_backlog_goes_to_no_other_client(owner, anyone):
    with Client(owner, "reader", clean=False) as consumer:
        consumer.subscribe("wid/alerts")
    with Client(owner) as daemon:
        daemon.publish("wid/alerts")
    with pytest.raises(Refused):
        Client(anyone, "reader", clean=False)


@pytest.mark.parametrize(
    ("protocol", "will", "reason"),
    [(paho.MQTTv5, None, "Unsupported protocol version"), (paho.MQTTv311, "wid/alerts", "Not authorized")],
)
def test_mqtt_5_and_a_forged_will_are_refused_at_once(anyone, protocol, will, reason):
    answers = queue.Queue()
    client = paho.Client(paho.CallbackAPIVersion.VERSION2, "other", protocol=protocol, reconnect_on_failure=False)
    client.on_connect = lambda _client, _data, _flags, answer, _: answers.put(str(answer))
    if will:
        client.will_set(will, "{}")
    client.connect(anyone.host, anyone.port)
    client.loop_start()
    assert answers.get(timeout=PATIENCE) == reason
    client.loop_stop()


def test_watch_says_where_the_password_is_found(settings, tmp_path, capsys, monkeypatch):
    words = ["watch", "--data", tmp_path, "--broker", f"mqtt://127.0.0.1:{settings.embedded_port}"]
    ran = run_command(words, capsys, monkeypatch)
    assert (ran.status, "give the daemon's --data" in ran.err) == (1, True)
