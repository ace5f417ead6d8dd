"""A pen that loses nothing: it numbers its strokes, keeps them until they are acknowledged, and resends."""

import logging
import secrets
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import msgspec
import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from platformdirs import user_state_path

from wid_stream.client.access import Access
from wid_stream.client.network import NetworkThread
from wid_stream.client.oversize import FAILURES_BEFORE_THINNING, LARGE, thinned
from wid_stream.client.spool import Spool
from wid_stream.client.trouble import explain
from wid_stream.errors import InkError
from wid_stream.ink.stroke import MOST_POINTS, Stroke
from wid_stream.logins import login
from wid_stream.wire import Ack, InkMessage, Problem, Topics, topic_id

log = logging.getLogger(__name__)

WINDOW = 200  # messages on their way at once
RESEND_AFTER = 7.0  # seconds without progress: the daemon acknowledges at least every 5


def _log_problem(problem: Problem) -> None:
    log.warning("%s: %s", problem.error, problem.detail)


class Pen:
    """One pen's connection to the daemon.

    Use it in a `with` block, from any thread. No call waits for the network but those that say so.

    Unacknowledged strokes are kept in the file `spool`, by default one for this pen and broker in the
    user's state folder, and are sent by the next `Pen` that opens it. With `spool=False` they are kept in memory,
    so `flush` before the block ends.

    `password` is that of the pen's account. For a cluster, `nodes` takes the place of host, port, password and TLS,
    and they are tried in turn.
    """

    def __init__(
        self,
        pen: str,
        host: str = "127.0.0.1",
        port: int = 1883,
        *,
        password: str | None = None,
        tls: ssl.SSLContext | None = None,
        nodes: Sequence[Access] = (),
        prefix: str = "wid",
        spool: Path | bool = True,
        on_problem: Callable[[Problem], None] = _log_problem,
    ) -> None:
        self.id, self._topics, self._on_problem = topic_id(pen), Topics(prefix), on_problem
        self._nodes = list(nodes) or [Access(host, port, password and login("pen", pen), password, tls)]
        if spool is True:
            host, port = min((node.host, node.port) for node in self._nodes)
            spool = user_state_path("wid-stream") / "pens" / f"{pen}@{host}-{port}-{prefix}.db".replace("/", "-")
        self._spool = Spool(Path(spool) if spool else None)
        self._changed = threading.Condition()
        self.session, self._count = secrets.token_hex(8), 0
        self._points: list[tuple[float, float, float | None, float | None]] = []
        self._sent, self._progressed, self._online, self._closed = 0, time.monotonic(), False, False
        self._daemon_online = False
        self._daemon_answering = False  # whether it has sent an ack, and no error, since the latest resending
        self._large_failures = 0  # how often large messages have failed to get through, since the latest progress
        self.mqtt = paho.Client(CallbackAPIVersion.VERSION2, transport=self._nodes[0].transport)
        """The paho client."""
        self._node, self._failures, self._refusal, self._reported = self._nodes[0], 0, None, ""
        self.mqtt.on_connect, self.mqtt.on_subscribe, self.mqtt.on_message = self._subscribe, self._resend, self._hear
        self.mqtt.on_disconnect = self._move_on
        if self._node.tls:
            self.mqtt.tls_set_context(self._node.tls)
        self._aim_at(secrets.choice(self._nodes))  # so that a hall spreads over the cluster
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)

    def __enter__(self) -> Self:
        self._network = NetworkThread(self.mqtt, self._move_on)
        self._network.start()
        self._sender.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._sender.join()
        self._network.stop()
        if self._spool.in_memory and (left := len(self._spool)):
            log.warning("the pen %s was closed before %d of its messages were acknowledged", self.id, left)
        self._spool.database.close()

    def write(self, stroke: Stroke, at: float | None = None) -> None:
        """Send a whole stroke. `at` is when it was written, in Unix milliseconds, if that is not now."""
        stroke.drawn()
        self._queue([stroke], end=False, at=at)

    def down(self, x: float, y: float, t: float | None = None, p: float | None = None) -> None:
        """Begin a stroke, and send the one before it if that is still open."""
        self.up()
        self._points = [(x, y, t, p)]

    def move(self, x: float, y: float, t: float | None = None, p: float | None = None) -> None:
        """Add a point to the stroke. A move while the pen is up is hovering, and is ignored."""
        if len(self._points) >= MOST_POINTS:
            self.down(x, y, t, p)
        elif self._points:
            self._points.append((x, y, t, p))

    def up(self) -> None:
        """End the stroke, and send it."""
        points, self._points = self._points, []
        if points:
            channels: list[Any] = [
                None if None in values else list(map(float, values)) for values in zip(*points, strict=True)
            ]
            if channels[0] is None or channels[1] is None:
                raise InkError("every point needs x and y")
            self.write(Stroke(*channels))

    def end(self) -> None:
        """Close the session, which draws its final verdict. The next stroke begins another."""
        self.up()
        with self._changed:
            if self._count:
                self._queue([], end=True, at=None)
                self.session, self._count = secrets.token_hex(8), 0

    def wait_until_connected(self, timeout: float | None = None) -> bool:
        """Wait for a connection. False if every node has failed, which `on_problem` is told, or time runs out."""
        with self._changed:
            self._changed.wait_for(lambda: self._online or self._reported, timeout)
            return self._online

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until the daemon has stored everything. False if that takes longer than `timeout` seconds."""
        with self._changed:
            return self._changed.wait_for(lambda: not len(self._spool), timeout)

    @property
    def unacknowledged(self) -> int:
        """How many messages the daemon has not stored yet."""
        with self._changed:
            return len(self._spool)

    def _queue(self, strokes: list[Stroke], end: bool, at: float | None) -> None:
        with self._changed:
            message = InkMessage(self.session, self._count, strokes, end, time.time() * 1000 if at is None else at)
            self._spool.add(self.session, self._count + len(strokes), end, msgspec.msgpack.encode(message))
            self._count += len(strokes)
            self._changed.notify_all()

    def _keep_sending(self) -> None:
        while True:
            with self._changed:
                if self._closed:
                    return
                if time.monotonic() - self._progressed > RESEND_AFTER:
                    if self._daemon_answering:
                        self._suspect_a_large_message()
                    self._sent, self._progressed, self._daemon_answering = 0, time.monotonic(), False
                ready = self._due() if self._online and self.mqtt.is_connected() else []
                if not ready:
                    self._changed.wait(1)
                    continue
                if len(ready) == len(self._spool):  # nothing was awaiting an ack
                    self._progressed = time.monotonic()
                self._sent = ready[-1][0]
            # The daemon's ack is what counts, and paho would queue QoS 1 messages all through an outage.
            for _, payload in ready:
                self.mqtt.publish(self._topics.pen(self.id, "ink"), payload, qos=0)

    def _due(self) -> list[tuple[int, bytes]]:
        """The messages to send now. While large ones fail, one goes only as the oldest, so that none hides another."""
        if not self._large_failures:
            return self._spool.oldest(WINDOW, self._sent)
        (key, payload), *others = self._spool.oldest(WINDOW, 0)
        ready = [(key, thinned(payload, self._large_failures)), *takewhile(lambda each: len(each[1]) <= LARGE, others)]
        return [each for each in ready if each[0] > self._sent]

    def _suspect_a_large_message(self) -> None:
        """The daemon is there, and yet what was sent has not been acknowledged."""
        sizes = [len(payload) for key, payload in self._spool.oldest(WINDOW, 0) if key <= self._sent]
        if max(sizes, default=0) <= LARGE:
            return
        self._large_failures += 1
        if self._large_failures == FAILURES_BEFORE_THINNING and sizes[0] > LARGE:
            detail = f"the broker does not pass a stroke of {sizes[0]} bytes, so it is sent with fewer points"
            self._on_problem(Problem("stroke_thinned", f"{detail}; raise the broker's packet limit"))

    def _aim_at(self, node: Access) -> None:
        self._node, self._refusal = node, None
        if node.username:
            self.mqtt.username_pw_set(node.beside_daemon().username, node.password)
        if node.websocket_path:
            self.mqtt.ws_set_options(node.websocket_path)
        self.mqtt.connect_async(node.host, node.port, keepalive=15)

    def _move_on(self, *_: object) -> None:
        if self._closed:
            return
        with self._changed:
            was_online, self._online = self._online, False
            if was_online and self._daemon_online:
                self._suspect_a_large_message()
        self._failures += not was_online
        kind = "broker_refused" if self._refusal else "broker_unreachable"
        if self._failures >= len(self._nodes) and kind != self._reported:
            self._on_problem(Problem(kind, explain(self._node, self._refusal or "no reason was given")))
            with self._changed:
                self._reported = kind
                self._changed.notify_all()
        self._aim_at(self._nodes[(self._nodes.index(self._node) + 1) % len(self._nodes)])

    def _subscribe(self, client: paho.Client, _data: object, _flags: object, reason: Any, *_: object) -> None:
        if reason.is_failure:
            self._refusal = reason
            return
        self._failures, self._reported = 0, ""
        topics = [self._topics.pen(self.id, "ack"), self._topics.pen(self.id, "error"), self._topics.status]
        client.subscribe([(topic, 0) for topic in topics])

    def _resend(self, *_: object) -> None:
        with self._changed:
            self._sent, self._progressed, self._online = 0, time.monotonic(), True
            self._changed.notify_all()

    def _hear(self, _client: object, _data: object, message: paho.MQTTMessage) -> None:
        try:
            if message.topic == self._topics.status:
                self._daemon_online = message.payload == b"online"
                if self._daemon_online and not message.retain:
                    with self._changed:
                        self._large_failures = 0
                    self._resend()
            elif message.topic.endswith("/error"):
                self._daemon_answering = False
                self._on_problem(msgspec.json.decode(message.payload, type=Problem))
            else:
                with self._changed:
                    progress = self._spool.clear(msgspec.json.decode(message.payload, type=Ack))
                    self._daemon_answering = True
                    if progress:
                        self._progressed, self._large_failures = time.monotonic(), 0
                        self._changed.notify_all()
        except msgspec.DecodeError:
            log.warning("ignored a message on %s that is not the daemon's", message.topic)
