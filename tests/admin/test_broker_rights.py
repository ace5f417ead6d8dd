"""What real brokers allow each account, under the configuration that `broker-config` writes."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from brokers import Broker, Client
from rig import eventually

from wid_stream.admin.brokers.texts import LARGEST_PACKET
from wid_stream.logins import DAEMON_NAME
from wid_stream.wire import INK_LEAVES, Topics, partition_of

pytestmark = pytest.mark.system

TOPICS = Topics("école/wid")
PARTITIONS = 7
# The consumer shares its name with a pen, and so does the daemon.
PENS = ["desk-1", "desk-2", "aa:bb:01", "007", "-x", "true", "board", DAEMON_NAME]
LEAVES = (*INK_LEAVES, "ack", "error", "verdict", "writer", "text")
FOR_CONSUMERS = {TOPICS.alerts, TOPICS.route("zoe", "desk-1"), TOPICS.worker("one")}


@pytest.fixture(scope="module", params=["mosquitto", "nats", "cluster"])
def broker(request, tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("a broker's") / 'odd "folder" #1', request.param.replace("cluster", "nats")
    with ExitStack() as stack:
        more = {}
        if request.param == "cluster":
            database = stack.enter_context(request.getfixturevalue("postgres").database())
            more = {"nodes": 3, "partitions": PARTITIONS, "database": database}
        yield stack.enter_context(Broker(folder, kind, pens=PENS, consumers=["board"], prefix=TOPICS.prefix, **more))


def arriving(broker, pen, leaf):
    if "partitions" in broker.values and leaf in INK_LEAVES:
        return TOPICS.partition(partition_of(pen, PARTITIONS), pen, leaf)
    return TOPICS.pen(pen, leaf)


def everything(*pens):
    return {TOPICS.status, *FOR_CONSUMERS, *(TOPICS.pen(pen, leaf) for pen in pens for leaf in LEAVES)}


def spare(broker, number=1):
    return Client(broker.access(f"command-{number}", "daemon"))


def hear_last(client, payload=b"last"):
    eventually(lambda: any(heard == payload for _, heard in client.heard))


@pytest.mark.parametrize("qos", [0, 1])
@pytest.mark.parametrize("pen", ["desk-1", "aa:bb:01"])
def test_a_pen_writes_only_its_own_ink(broker, pen, qos):
    moved = {TOPICS.partition(number, each, "ink") for number in range(PARTITIONS) for each in (pen, "desk-2")}
    with spare(broker) as daemon, Client(broker.access(pen)) as client:
        assert daemon.subscribe(f"{TOPICS.prefix}/#", qos)
        internal = f"$MQTT/msgs/{TOPICS.pen('desk-2', 'ink')}"  # where NATS keeps what is published at QoS 1
        for topic in sorted(
            everything(pen, "desk-2", "aa.bb.01" if broker.kind == "mosquitto" else "x") | moved | {internal}
        ):
            client.publish(topic, qos=qos)
        client.publish(TOPICS.pen(pen, "ink"), b"last", qos)
        hear_last(daemon)
    assert daemon.topics == {arriving(broker, pen, leaf) for leaf in INK_LEAVES}


@pytest.mark.parametrize(("name", "role"), [("desk-1", "pen"), ("aa:bb:01", "pen"), ("board", "consumer")])
def test_who_reads_what(broker, name, role):
    published = everything("desk-1", "aa:bb:01")
    wide = ["#", "$SYS/#", "$MQTT/sub/#", f"{TOPICS.prefix}/#", f"{TOPICS.prefix}/pens/+/+"]
    with spare(broker) as daemon, Client(broker.access(name, role)) as client:
        for topic in (*wide, *published, TOPICS.partition("+", "+", "ink"), TOPICS.pen("+", "writer")):
            client.subscribe(topic, qos=int(topic in wide or topic == TOPICS.status))
        for topic in published:
            daemon.publish(topic, qos=0)
        daemon.publish(TOPICS.status, b"last", qos=0)
        hear_last(client)
    if role == "pen":
        assert client.topics == {TOPICS.status, *(TOPICS.pen(name, leaf) for leaf in ("ack", "error", "verdict"))}
    else:
        assert client.topics == {topic for topic in published if not topic.endswith(INK_LEAVES)}


def test_a_consumer_reads_reliably_and_writes_nothing(broker):
    with spare(broker) as daemon, Client(broker.access("board", "consumer")) as client:
        assert daemon.subscribe(f"{TOPICS.prefix}/#")
        for topic in everything("board", "board@consumer"):
            client.publish(topic)
        assert client.subscribe(f"{TOPICS.prefix}/routes/#")
        daemon.publish(TOPICS.route("zoe", "desk-1"), large := b"x" * (LARGEST_PACKET - 1000))
        hear_last(client, large)
        hear_last(daemon, large)
    assert len(daemon.heard) == 1


def test_a_pen_cannot_leave_a_retained_status(broker):
    with Client(broker.access("desk-1")) as client:
        client.publish(TOPICS.status, b"offline", retain=True)
    with spare(broker) as daemon:
        daemon.subscribe(TOPICS.status)
        daemon.publish(TOPICS.status, b"last")
        hear_last(daemon)
    assert len(daemon.heard) == 1


def test_a_pen_that_gives_a_consumers_client_id_gets_none_of_its_backlog(broker):
    with Client(broker.access("board", "consumer"), "board@consumer", clean=False) as consumer:
        consumer.subscribe(TOPICS.pen("desk-2", "writer"))
    with spare(broker) as daemon:
        daemon.publish(TOPICS.pen("desk-2", "writer"))
        with Client(broker.access("desk-1"), "board@consumer", clean=False) as pen:
            pen.subscribe(TOPICS.pen("desk-1", "ack"))
            daemon.publish(TOPICS.pen("desk-1", "ack"), b"last")
            hear_last(pen)
    assert len(pen.heard) == 1


def test_every_pen_gets_through_and_to_the_partition_that_the_workers_expect(broker):
    with spare(broker) as daemon:
        daemon.subscribe(f"{TOPICS.prefix}/#", qos=0)
        for number, pen in enumerate(PENS):
            with Client(broker.access(pen, node=number % len(broker.ports))) as client:
                client.publish(TOPICS.pen(pen, "ink"))
        for pen in (others := [f"Pen_{number}:{'z' * (number % 50)}" for number in range(300)]):
            daemon.publish(TOPICS.pen(pen, "ink"), qos=0)
        eventually(lambda: len(daemon.heard) == len(PENS + others))
    assert daemon.topics == {arriving(broker, pen, "ink") for pen in PENS + others}


def test_nobody_gets_in_without_their_own_password(broker):
    access = broker.access("desk-1")
    assert not broker.admits(replace(access, username=None, password=None))
    assert not broker.admits(replace(access, password=broker.passwords["desk-2"]))
    assert not broker.admits(replace(access, password=None))
    assert not broker.admits(replace(access, tls=None))
    assert not broker.admits(replace(broker.access(DAEMON_NAME, "daemon"), password=broker.passwords[DAEMON_NAME]))


def test_revoking_drops_a_connected_client_and_spares_the_others(broker):
    broker.values["broker_reload"] = broker.reload_command
    broker.write_settings(broker.config)
    broker.add("pens", "lost:1", "renewed")
    broker.add("accounts", "retired")
    last = len(broker.ports) - 1
    ended = [broker.access("lost:1", node=last), broker.access("renewed"), broker.access("retired", "consumer")]
    eventually(lambda: all(map(broker.admits, ended)))
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(access)) for access in ended]
        daemon, pen = stack.enter_context(spare(broker)), stack.enter_context(Client(broker.access("desk-1")))
        daemon.subscribe(arriving(broker, "desk-1", "ink"))
        broker.command("pens", "revoke", "lost:1")
        broker.command("pens", "add", "renewed", "--renew")
        broker.command("accounts", "revoke", "retired")
        eventually(lambda: all(client.dropped for client in clients))
        assert not any(map(broker.admits, ended))
        pen.publish(TOPICS.pen("desk-1", "ink"), b"last")
        hear_last(daemon)
