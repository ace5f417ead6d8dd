"""What the tests stand on: simulated ink, a daemon with no sockets, and real processes on loopback."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import paho.mqtt.client as paho

from wid_stream.cli import main
from wid_stream.daemon.broker import free_port
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.core import Core
from wid_stream.daemon.intake import Received
from wid_stream.daemon.journal_writer import Committed
from wid_stream.daemon.outbox import KEEP_SENT, OutboxSender
from wid_stream.db.sessions import find_session, read_strokes
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.lab.corpus import read_packed
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.logins import EMBEDDED_PASSWORD
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import InkFile
from wid_stream.settings import load_settings
from wid_stream.site import Site
from wid_stream.wire import Topics
from wid_stream.writers.enrolling import enroll

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
NAMES = ZOE, BEN, SEVEN = "Zoë O'Neil", "Ben/#+", "007"
STRANGER = "a stranger"


@cache
def page_by(name, characters=200, page=0):
    """Ink that is not enrolled."""
    hand = SimulatedWriter((*NAMES, STRANGER).index(name))
    for _ in range(4 + page):
        hand.page()
    return hand.page(characters)


@cache
def corpus_pages(name="iam-dev"):
    pages = defaultdict(list)
    for page in read_packed(SHARED / "corpora" / f"{name}.npz"):
        pages[page.writer].append([points for unit in page.units for points in unit.trace.strokes()])
    return [own for _, own in sorted(pages.items()) if len(own) >= 8]


def real_page(writer, page):
    return [Stroke.through(points) for points in corpus_pages()[writer][page]]


def thinned(strokes):
    """As from a tablet that reports a third as many points."""
    return [Stroke.through(stroke.points()[::3]) for stroke in strokes]


def drawn(strokes):
    return [stroke.drawn() for stroke in strokes]


def save(path, strokes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(Ink(strokes)))
    return path


def site_at(folder, extra=(), **settings):
    return Site(load_settings(data=folder, **settings), Plugins(extra=extra))


def enroll_pages(site, name, pages):
    files = [InkFile.of(f"page {number}", page) for number, page in enumerate(pages)]
    return enroll(site, [(name, files)])[0]


def message(strokes, seq=0, session="s", **more):
    return msgspec.msgpack.encode({"session": session, "seq": seq, "strokes": strokes, **more})


def gist(verdict):
    return {key: verdict[key] for key in ("turn", "state", "writer", "characters", "strokes", "final")}


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_command(words, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["wid-stream", *map(str, words)])
    try:
        main()
    except SystemExit as stop:
        return Ran(stop.code, *capsys.readouterr())
    raise AssertionError("a command always exits")


class Heard:
    """Everything published, by topic."""

    def __init__(self):
        self.heard = defaultdict(list)

    def of(self, pen, leaf="writer"):
        return self.heard[f"wid/pens/{pen}/{leaf}"]

    def errors(self, pen):
        return [problem["error"] for problem in self.of(pen, "error")]

    def final(self, pen):
        return next((verdict for verdict in reversed(self.of(pen)) if verdict["final"]), None)

    def acknowledged(self, pen):
        return max((ack["next"] for ack in self.of(pen, "ack")), default=0)

    @property
    def alerts(self):
        return list({alert["id"]: alert for alert in self.heard["wid/alerts"]}.values())


class Desk(Heard):
    """The daemon's core, with a clock that moves only when it is told to. It stands in for the broker's link too."""

    def __init__(self, site, peers=()):
        super().__init__()
        self.peers = peers
        self.site, self.clock, self.ahead, self.core = site, 0.0, 0.0, None
        self.link = SimpleNamespace(send=self._hear)  # None while the broker is down
        self.restart()

    @property
    def now(self):
        return Moment(time.time() + self.ahead, self.clock, self.clock)

    @property
    def status(self):
        return self.core.writer.status

    def restart(self):
        """As after `kill -9`: only what was committed is left."""
        self.close()
        self.core = Core(self.site, self.now)
        self._outbox, self._beats = OutboxSender(Topics(), lambda *_: None), count(0, KEEP_SENT)
        eventually(lambda: {each.rebalance() for each in (self, *self.peers)} == {True})

    def close(self):
        if self.core:
            self.core.close()

    def rebalance(self):
        """Whether it has come to serve its share of the partitions."""
        claims = self.core.writer.claims
        claims.review()
        self.deliver("")
        return len(self.status.partitions) == claims.quota

    def deliver(self, pen, *payloads, leaf="ink"):
        """Commit, but analyse nothing yet."""
        writer = self.core.writer
        writer.incoming += [Received(pen, each, leaf == "ink/json") for each in payloads]
        for committed in (writer.step(self.now), Committed()):  # the second beat finds the first one's messages sent
            writer.delivered += self._outbox.publish(committed, self.link, self.core.view, next(self._beats))

    def send(self, pen, strokes, seq=0, **more):
        self.deliver(pen, message(strokes, seq, **more))
        self.settle()

    def analyse(self):
        """One round."""
        self.core.analyst.run_round()

    def settle(self):
        while True:
            self.deliver("")
            if not (self.core.analyst.has_work or self.core.writer.has_work or self.core.writer.delivered):
                return
            self.analyse()

    def wait(self, seconds, wall=True):
        self.clock += seconds
        self.ahead += seconds * wall
        self.follow()

    def follow(self):
        self.core.follower.follow()
        self.deliver("")
        self.core.tidy(self.now)
        self.core.rebuild()
        self.core.follower.follow()
        self.settle()

    def stored_ink(self, pen, session="s"):
        """The numbers of the strokes whose ink the session holds."""
        journal = self.site.store.journal
        return [row.number for row in read_strokes(journal, find_session(journal, pen, session).id) if row.ink]

    def _hear(self, topic, payload, qos):
        self.heard[topic].append(json.loads(payload))
        return SimpleNamespace(rc=paho.MQTT_ERR_SUCCESS, is_published=lambda: True)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Hall(Heard):
    """A real daemon, with Mosquitto or its embedded broker, and one client that hears everything."""

    def __init__(self, data, mosquitto=True, environment=None):
        super().__init__()
        self.data, self.environment, self.statuses = data, environment, []
        self.port, self.http_port, self.broker, self.daemon = free_port(), free_port(), None, None
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, "test-listener", clean_session=not mosquitto)
        self.client.max_inflight_messages_set(0)
        self.client.reconnect_delay_set(1, 1)
        topics = [
            "wid/status",
            "wid/alerts",
            "wid/routes/#",
            *(f"wid/pens/+/{leaf}" for leaf in ("writer", "ack", "error")),
        ]
        self.client.on_connect = lambda client, *_: client.subscribe([(topic, 1) for topic in topics])
        self.client.on_message = self._hear
        self.mosquitto = mosquitto

    def __enter__(self):
        try:
            if self.mosquitto:
                self.start_broker()
            else:
                self.data.mkdir(exist_ok=True)
                (self.data / EMBEDDED_PASSWORD).write_text("the tests' own")
                self.client.username_pw_set("tests", "the tests' own")
            self.client.connect_async("127.0.0.1", self.port)
            self.client.loop_start()
            self.start_daemon()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
        for process in filter(None, (self.daemon, self.broker)):
            process.kill()
            process.wait()

    def start_broker(self):
        config = self.data.parent / "mosquitto.conf"
        config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 100000000\n"
            "max_inflight_messages 256\nset_tcp_nodelay true\nlog_dest none\n"
        )
        self.broker = subprocess.Popen([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config])
        eventually(lambda: listening(self.port))

    def start_daemon(self):
        where = ["--broker", self.url] if self.mosquitto else ["--embedded-port", self.port]
        words = [
            sys.executable,
            "-m",
            "wid_stream",
            "serve",
            *where,
            "--http-port",
            self.http_port,
            "--data",
            self.data,
        ]
        before = self.statuses.count("online")
        self.daemon = subprocess.Popen(map(str, words), env=self.environment, stdout=subprocess.DEVNULL)
        eventually(lambda: self.statuses.count("online") > before or self.daemon.poll() is not None)

    def kill_daemon(self):
        self.daemon.kill()
        self.daemon.wait()

    def send(self, pen, strokes, seq=0, end=False, **more):
        """One message a stroke."""
        for number, stroke in enumerate(strokes):
            payload = message([stroke], seq + number, end=end and number == len(strokes) - 1, **more)
            self.client.publish(f"wid/pens/{pen}/ink", payload, qos=1)

    def _hear(self, _client, _data, received):
        if received.topic == "wid/status":
            self.statuses.append(received.payload.decode())
        else:
            self.heard[received.topic].append(json.loads(received.payload))
