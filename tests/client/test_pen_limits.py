"""A pen at the limits of its process and of its broker. The daemon's part is played by its acks."""

import json
import math
import os
import resource
import socket
from contextlib import ExitStack, contextmanager

import msgspec
import pytest
from brokers import Client, plain_mosquitto

from wid_stream import Pen, Stroke
from wid_stream.client import network, oversize
from wid_stream.client import pen as pen_module
from wid_stream.ink.stroke import Label
from wid_stream.wire import InkMessage


def wave(points, letters=()):
    along = [float(number) for number in range(points)]
    return Stroke(along, [math.sin(each / 50) for each in along], along, [0.5] * points, letters)


@contextmanager
def acknowledging(tmp_path, limit=""):
    """A broker's port, and the strokes that have come through it, by number."""
    stored = {}

    def acknowledge(client, _data, received):
        message = msgspec.msgpack.decode(received.payload, type=InkMessage[Stroke])
        stored.update(enumerate(message.strokes, message.seq))
        whole = next(number for number in range(len(stored) + 1) if number not in stored)
        client.publish("wid/pens/p/ack", json.dumps({"session": message.session, "next": whole}))

    with plain_mosquitto(tmp_path, limit) as access, Client(access) as daemon:
        daemon.mqtt.on_message = acknowledge
        daemon.subscribe("wid/pens/p/ink", 0)
        daemon.publish("wid/status", b"online", retain=True)
        yield access.port, stored


@pytest.mark.system
def test_a_pen_connects_in_a_process_with_over_a_thousand_open_files(tmp_path):
    _, hard = limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with acknowledging(tmp_path) as (port, stored), ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1024):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        with Pen("p", port=port, spool=False) as pen:
            pen.write(wave(5))
            assert pen.flush(60)
            assert pen.mqtt.socket().fileno() > 1023
    assert stored == {0: wave(5)}


@pytest.mark.system
@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])  # one hangs up, and the other drops
def test_a_stroke_over_the_brokers_limit_is_thinned_and_holds_up_no_other(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(network, "SHORTEST_PAUSE", 0.05)
    monkeypatch.setattr(pen_module, "RESEND_AFTER", 0.9)
    strokes, problems = [wave(5), wave(500), wave(3000), wave(7)], []
    with (
        acknowledging(tmp_path, f"{limit} 60000") as (port, stored),
        Pen("p", port=port, spool=False, on_problem=problems.append) as pen,
    ):
        for stroke in strokes:
            pen.write(stroke)
        assert pen.flush(90)
    assert [stored[number] for number in (0, 1, 3)] == [strokes[number] for number in (0, 1, 3)]
    assert (stored[2].x[0], stored[2].x[-1], len(stored[2].x) <= 1500) == (0, 2999, True)
    assert [each.error for each in problems] == ["stroke_thinned"]


@pytest.mark.parametrize("failures", [3, 4, 50])
def test_a_thinned_stroke_is_sound_and_keeps_its_letters(failures):
    stroke = wave(20_000, (Label("a", 0, 10_000), Label("b", 10_000)))
    payload = msgspec.msgpack.encode(InkMessage("s", 7, [stroke], False, 1.0))
    assert oversize.thinned(payload, 2) == payload
    message = msgspec.msgpack.decode(oversize.thinned(payload, failures), type=InkMessage[Stroke])
    points, (first, second), *_ = message.strokes[0].drawn()
    assert (message.seq, message.at, len(points)) == (7, 1.0, {3: 10_000, 4: 5000, 50: 113}[failures])
    assert points[first.stop - 1].real < 10_000 <= points[second.start].real


def test_a_pen_says_so_if_closing_it_loses_ink(tmp_path, caplog):
    for spool in (tmp_path / "spool.db", False):
        with socket.create_server(("127.0.0.1", 0)) as mute, Pen("desk", *mute.getsockname(), spool=spool) as pen:
            pen.write(Stroke([0, 1], [0, 1]))
        assert ("closed before 1 of its messages" in caplog.text) == (not spool)
