"""What systemd, Prometheus and a log collector are told."""

import json
import os
import socket
import urllib.request

import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families
from rig import STRANGER, ZOE, Hall, eventually, page_by

from wid_stream.errors import UserError
from wid_stream.settings import load_settings


def samples(text):
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in found}


def test_the_metrics_count_what_happened_and_name_nobody(desk):
    page, strangers = page_by(ZOE), page_by(STRANGER)
    desk.send("pen-of-zoe", page[:10])
    desk.wait(30)
    desk.send("pen-of-zoe", page, end=True)
    desk.send("q", strangers, end=True)
    desk.send("r", page[1:3], 1)
    desk.deliver("s", b"nonsense")
    desk.wait(61)
    text = generate_latest(desk.core.metrics.registry).decode()
    expected = {
        "wid_strokes_total": len(page) + len(strangers) + 2,
        "wid_repeats_total": 10,
        "wid_gaps_total": 1,
        "wid_alerts_total other_hand_midway": 0,
        "wid_refusals_total bad_message": 1,
        "wid_final_verdicts_total identified": 1,
        "wid_final_verdicts_total unknown": 1,
        "wid_time_to_verdict_seconds_count": 2,
        "wid_time_to_verdict_seconds_bucket 20.0": 1,
    }
    assert samples(text).items() >= expected.items()
    assert samples(text)["wid_lag_seconds_count"] > 0
    assert "zo" not in text.lower()


@pytest.mark.parametrize("abstract", [False, True])
@pytest.mark.slow
def test_systemd_is_notified_and_the_log_is_json(site, tmp_path, capfd, abstract):
    address = f"@wid-test-{os.getpid()}" if abstract else str(tmp_path / "notify")
    environment = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "800000", "WID_STREAM_LOG_FORMAT": "json"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address.replace("@", "\0"))
        systemd.settimeout(60)
        with Hall(site.settings.data, mosquitto=False, environment=os.environ | environment) as hall:
            assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            metrics = f"http://127.0.0.1:{hall.http_port}/metrics"
            eventually(lambda: samples(urllib.request.urlopen(metrics).read().decode())["wid_ready"])
            systemd.setblocking(False)
            with pytest.raises(BlockingIOError):  # its queue is short, and must have room
                list(iter(lambda: systemd.recv(100), None))
            systemd.settimeout(60)
            hall.daemon.terminate()
            eventually(lambda: systemd.recv(100) == b"STOPPING=1")
            assert hall.daemon.wait(30) == 0
    (entry,) = map(json.loads, capfd.readouterr().err.splitlines())
    assert entry.keys() == {"time", "level", "logger", "worker", "message"}
    assert (entry["level"], entry["message"]) == ("INFO", f"online at 127.0.0.1:{hall.port}")


def test_the_embedded_broker_stays_on_loopback(tmp_path):
    with pytest.raises(UserError, match="broker-config"):
        load_settings(data=tmp_path, embedded_host="0.0.0.0")
