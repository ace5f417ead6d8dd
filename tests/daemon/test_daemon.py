"""The real process, on real brokers."""

import json
import re
import resource
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import BEN, ROOT, ZOE, Hall, eventually, listening, message, page_by, save

from wid_stream import Pen


def wid_stream(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "wid_stream", *map(str, words)], capture_output=True, text=True, **options
    )


def health(hall):
    try:
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{hall.http_port}/ready"))
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


@pytest.mark.slow
def test_the_embedded_broker_replay_watch_and_a_clean_stop(site, tmp_path):
    data = site.settings.data
    with Hall(data, mosquitto=False) as hall:
        second = wid_stream("serve", "--data", data)
        assert (second.returncode, f"process {hall.daemon.pid} on" in second.stderr) == (1, True)

        words = [sys.executable, "-m", "wid_stream", "watch", "--data", data]
        (data / "settings.toml").write_text(f"embedded_port = {hall.port}")
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
            try:
                assert "listening" in watch.stderr.readline()
                file = save(tmp_path / "page.json", page_by(ZOE))
                assert wid_stream("replay", file, "--pen", "p", "--speed", 0, "--broker", hall.url).returncode == 0
                assert next(line for line in watch.stdout if "final" in line).startswith(f"p: identified {ZOE}")
            finally:
                watch.kill()
        assert health(hall)["ready"]
        hall.daemon.terminate()
        assert hall.daemon.wait(30) == 0
        assert not listening(hall.port)


@pytest.mark.slow
def test_the_demo():
    done = wid_stream("demo")
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout
    finals = sorted(re.findall(r"held by (.*?) +-> +(\w+(?: Writer .)?).*final", done.stdout))
    assert finals == [*((f"Writer {x}", f"identified Writer {x}") for x in "ABC"), ("a stranger", "unknown")]


@pytest.mark.system
def test_status_follows_a_kill_and_a_stop_and_retained_ink_is_ignored(site):
    with Hall(site.settings.data) as hall:
        hall.kill_daemon()
        eventually(lambda: hall.statuses[-1] == "offline")
        hall.start_daemon()
        hall.daemon.terminate()
        assert hall.daemon.wait(30) == 0
        eventually(lambda: hall.statuses == ["online", "offline"] * 2)

        hall.client.publish("wid/pens/old/ink", message(page_by(ZOE, 30), end=True), retain=True).wait_for_publish()
        hall.start_daemon()
        hall.send("new", page_by(ZOE, 30), end=True)
        eventually(lambda: hall.final("new"))
        assert not hall.of("old", "ack")


@pytest.mark.system
def test_the_brokers_ack_waits_for_the_disk_so_a_pen_need_not_resend(site):
    page = page_by(ZOE)
    with Hall(site.settings.data) as hall:
        resource.prlimit(hall.daemon.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        hall.send("p", page[:100])
        eventually(lambda: not health(hall)["ready"])
        hall.kill_daemon()
        assert not hall.of("p", "ack")
        hall.start_daemon()
        eventually(lambda: hall.acknowledged("p") == 100)

        resource.prlimit(hall.daemon.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        hall.send("p", page[100:], 100, end=True)
        eventually(lambda: health(hall)["journal"] != "writable")
        resource.prlimit(hall.daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert eventually(lambda: hall.final("p"))["writer"] == ZOE
        assert health(hall)["ready"]


@pytest.mark.system
def test_the_client_outlives_its_own_restart_and_the_brokers(site, tmp_path):
    page, spool = page_by(BEN), tmp_path / "spool.db"
    with Hall(site.settings.data) as hall:
        hall.broker.kill()
        hall.broker.wait()
        with Pen("p", port=hall.port, spool=spool) as pen:
            for stroke in page:
                pen.write(stroke)
            pen.end()
            assert not pen.flush(0.2)
        hall.start_broker()
        eventually(lambda: hall.statuses.count("online") == 2)
        with Pen("p", port=hall.port, spool=spool) as pen:
            assert pen.flush(60)
        final = eventually(lambda: hall.final("p"))
        assert (final["writer"], final["strokes"]) == (BEN, [0, len(page)])


@pytest.mark.system
def test_the_stdin_bridge(site, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    lines = ["not JSON", '{"event": "move", "x": 0, "y": 0}']
    for stroke in page_by(ZOE):
        events = ["down", *["move"] * (len(stroke.x) - 1)]
        lines += [
            json.dumps({"event": event, "x": x, "y": y}) for event, x, y in zip(events, stroke.x, stroke.y, strict=True)
        ]
        lines.append('{"event": "up"}')
    with Hall(site.settings.data) as hall:
        done = wid_stream("bridge", "stdin", "--pen", "p", "--broker", hall.url, input="\n".join(lines))
        assert (done.returncode, done.stderr.count("warning: line 1:")) == (0, 1)
        final = eventually(lambda: hall.final("p"))
        assert (final["writer"], final["strokes"]) == (ZOE, [0, len(page_by(ZOE))])


@pytest.mark.system
@pytest.mark.parametrize(("language", "runner"), [("sh", ["sh"]), ("python", [sys.executable]), ("js", ["node"])])
def test_the_pens_in_the_protocol_doc(site, tmp_path, monkeypatch, language, runner):
    section = (ROOT / "docs" / "protocol.md").read_text().partition("## A pen in a few lines")[2]
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    if language == "js":
        subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, "mqtt@5"], check=True)
    with Hall(site.settings.data) as hall:
        script = re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1].replace("1883", str(hall.port))
        (path := tmp_path / f"pen.{'mjs' if language == 'js' else language}").write_text(script)
        subprocess.run([*runner, path], check=True, timeout=60)
        assert eventually(lambda: hall.final("desk-12"))["strokes"] == [0, 1]
        assert not hall.errors("desk-12")


@pytest.mark.system
def test_the_example_consumer_reads_each_turn_on_its_route(site, command, tmp_path):
    from wid_stream.lab.simulated import SimulatedWriter

    (site.settings.data / "settings.toml").write_text("routing = true")
    text = "we walked along the river to find some bread and cheese before the morning train left the small bridge"
    save(tmp_path / "pages" / "zoe" / "1.json", SimulatedWriter(0).write(text)).with_suffix(".txt").write_text(text)
    command("groups", "set", ZOE, "--route", "zoe")
    with Hall(site.settings.data) as hall:
        words = [sys.executable, ROOT / "examples" / "adapted_reader.py", tmp_path / "pages", "--broker", hall.url]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as consumer:
            try:
                assert json.loads(consumer.stdout.readline()) == {"routes": ["zoe"]}
                hall.send("p", SimulatedWriter(0).write(text) + page_by(BEN), end=True, at=time.time() * 1000)
                first, second = (json.loads(consumer.stdout.readline()) for _ in range(2))
            finally:
                consumer.kill()
    assert (first["route"], second["route"]) == ("zoe", "default")
    assert "along the river" in first["text"]


@pytest.mark.slow
def test_the_embedded_broker_drops_none_of_many_pens_that_connect_together(site):
    problems = []

    def connect(number):
        with Pen(f"p{number}", port=hall.port, spool=False, on_problem=problems.append) as pen:
            pen.write(page_by(ZOE)[0])
            pen.end()
            return pen.flush(60)

    with Hall(site.settings.data, mosquitto=False) as hall, ThreadPoolExecutor(12) as pool:
        assert all(pool.map(connect, range(36)))
    assert not problems
