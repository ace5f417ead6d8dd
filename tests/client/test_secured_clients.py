"""The pen, the commands and the daemon, at brokers that demand TLS, a password and a client certificate."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import trustme
from brokers import Broker, Client
from fleet_rig import Fleet
from rig import ROOT, ZOE, eventually, page_by, run_command, save

from wid_stream import Pen, Stroke
from wid_stream.admin.doctor.round_trip import pen_of_last_partition
from wid_stream.client.access import Access
from wid_stream.daemon.broker import free_port
from wid_stream.db import schema
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.logins import DAEMON, PROBE
from wid_stream.wire import partition_of

system = pytest.mark.system


@contextmanager
def started(broker, name, *words, **options):
    """Its output goes to the file `name`.out."""
    with (broker.folder / f"{name}.out").open("w") as output:
        process = broker.spawn(*words, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def printed(broker, name):
    return (broker.folder / f"{name}.out").read_text()


@pytest.fixture(scope="module", params=["mosquitto", "nats"])
def served(request, template, tmp_path_factory):
    """A broker, its daemon, and a consumer who has heard each status."""
    folder = tmp_path_factory.mktemp("served")
    shutil.copytree(template, folder / "data")
    accounts = {"pens": ["desk-1", "aa:bb"], "consumers": ["board", "reader"]}
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder, request.param, client_certificates=True, **accounts))
        broker.board = stack.enter_context(Client(broker.access("board", "consumer")))
        for topic in ("wid/status", "wid/pens/+/writer", "wid/alerts"):
            broker.board.subscribe(topic)
        broker.daemon = stack.enter_context(started(broker, "daemon", "serve", "--http-port", free_port()))
        eventually(lambda: broker.board.heard or broker.daemon.poll() is not None)
        assert broker.daemon.poll() is None, printed(broker, "daemon")
        yield broker


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    def run(broker, /, *words, **changes):
        config = broker.write_settings(tmp_path / "changed.toml", **changes)
        capsys.readouterr()
        return run_command([*words, "--config", config], capsys, monkeypatch)

    return run


def secret(folder, text):
    (folder / "password").write_text(f"{text}\r\n")
    (folder / "password").chmod(0o600)
    return folder / "password"


def statuses(broker):
    return [payload for topic, payload in broker.board.heard if topic == "wid/status"]


def faults(ran):
    found = " ".join(each["detail"] for each in ran.records if each["state"] == "fault")
    assert ran.status == bool(found)
    return found


@system
def test_commands_with_the_daemons_settings_work_beside_it_and_show_no_secret(served, run, tmp_path):
    with started(served, "watch", "watch") as watch:
        eventually(lambda: "listening" in printed(served, "watch"))
        doctor = run(served, "doctor", "--json")
        replay = run(served, "replay", save(tmp_path / "page.json", page_by(ZOE)), "--pen", "any", "--speed", 0)
        eventually(lambda: "final" in printed(served, "watch"))
        shown = [
            Path(f"/proc/{each.pid}/{part}").read_text()
            for each in (watch, served.daemon, *served.processes)
            for part in ("cmdline", "environ")
        ]
    assert (replay.status, doctor.status) == (0, 0)
    assert any("the daemon answers" in each["detail"] for each in doctor.records)
    assert f"any: identified {ZOE}" in printed(served, "watch")
    assert statuses(served) == [b"online"]

    assert PROBE not in printed(served, "watch") + " ".join(served.board.topics)
    assert not [row for row in Store(served.settings.data).journal.rows(schema.sessions.select()) if PROBE in row.pen]
    shown += [*doctor[1:], *replay[1:], printed(served, "watch"), printed(served, "daemon"), served.log()]
    assert not any(password in "".join(shown) for password in served.passwords.values())


@system
def test_a_pen_and_a_bridge_write_with_a_pens_password(served, tmp_path, monkeypatch):
    access = served.access("aa:bb")
    with Pen("aa:bb", access.host, access.port, password=access.password, tls=access.tls, spool=False) as pen:
        pen.write(Stroke([1, 2], [1, 2]))
        pen.end()
        assert pen.flush(60)

    secret(tmp_path, served.passwords["desk-1"]).rename(tmp_path / "broker-password")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    config = served.write_settings(tmp_path / "pen.toml", broker_user=None, broker_password_file=None)
    with started(served, "bridge", "bridge", "stdin", "--pen", "desk-1", config=config, stdin=subprocess.PIPE) as it:
        it.communicate(json.dumps({"event": "down", "x": 1, "y": 2}), 60)
    assert (it.returncode, printed(served, "bridge")) == (0, "")
    eventually(lambda: {"wid/pens/aa:bb/writer", "wid/pens/desk-1/writer"} <= served.board.topics)


@system
def test_the_example_reads_routed_ink_with_a_consumers_account(served, tmp_path):
    (tmp_path / "pages").mkdir()
    own = {
        "broker_user": "reader@consumer",
        "broker_password_file": secret(tmp_path, served.passwords["reader@consumer"]),
    }
    words = [sys.executable, ROOT / "examples" / "adapted_reader.py", tmp_path / "pages"]
    words += ["--config", served.write_settings(tmp_path / "reader.toml", **own)]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as reader, Client(served.access("command-1", "daemon")) as it:
        try:
            assert json.loads(reader.stdout.readline()) == {"routes": []}
            body = {"pen": "p", "session": "s", "turn": 0, "kind": "end", "ink": [{"seq": 0, "x": [1], "y": [1]}]}
            it.publish("wid/routes/zoe/p", json.dumps(body))
            assert json.loads(reader.stdout.readline())["route"] == "zoe"
        finally:
            reader.kill()


@system
def test_each_wrong_credential_is_named(served, run, tmp_path):
    stranger = trustme.CA()
    stranger.cert_pem.write_to_path(tmp_path / "ca.pem")
    stranger.issue_cert("x.example.org").private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")
    page, port = save(tmp_path / "page.json", [Stroke([1], [1])]), served.ports[0]
    uncertified = {"broker_certificate": None, "broker_key": None}
    mistakes = [
        ("the password is wrong", {"broker_password_file": secret(tmp_path, "hunter2")}),
        ("needs an account", {"broker_password_file": None, "broker_user": None}),
        ("is not trusted", {"broker_ca": tmp_path / "ca.pem"}),
        ("is not trusted", {"broker": f"mqtts://localhost:{port}"}),
        ("client certificate", uncertified),
        ("client certificate", {"broker_certificate": tmp_path / "client.pem", "broker_key": None}),
        ("use mqtts://", {"broker": f"mqtt://127.0.0.1:{port}", **uncertified}),
        ("no broker at", {"broker": f"mqtts://127.0.0.1:{free_port()}"}),
    ]
    for number, (complaint, changes) in enumerate(mistakes):
        ran = run(served, "replay", page, "--pen", "desk-1", **changes)
        assert (ran.status, complaint in ran.err, "hunter2" in ran.err) == (1, True, False), ran.err
        if number < 3:
            assert complaint in faults(run(served, "doctor", "--json", **changes))
            assert complaint in run(served, "watch", **changes).err
    assert statuses(served) == [b"online"]


@system
def test_the_doctor_finds_what_a_broker_has_not_been_told(run, tmp_path, monkeypatch):
    monkeypatch.setattr("wid_stream.admin.doctor.round_trip.PATIENCE", 3)
    with Broker(tmp_path / "site", "mosquitto", pens=["lost"], tls=False) as broker:
        ran = run(broker, "doctor", "--json")
        assert (faults(ran), "no daemon is online" in ran.out) == ("", True)
        with Client(broker.access("command-1", "daemon")) as client:
            client.publish("wid/status", b"online", retain=True)
            assert "gave no answer" in faults(run(broker, "doctor", "--json"))
            client.publish("wid/status", b"offline", retain=True)

        broker.command("pens", "revoke", "lost")
        assert "a revoked one may work" in faults(run(broker, "doctor", "--json"))
        broker.reload()
        eventually(lambda: not faults(run(broker, "doctor", "--json")))

        rules = (broker.files / "acl").read_text()
        for loose in ("pattern read wid/#", "pattern write wid/#"):
            broker.kill()
            (broker.files / "acl").write_text(f"{loose}\n{rules}")
            broker.start()
            found = faults(run(broker, "doctor", "--json"))
            assert ("another pen's topics" in found, "does not hold the store's accounts" in found) == (True, True)

        broker.kill()
        main = broker.files / "mosquitto.conf"
        main.write_text(f"listener {broker.ports[0]} 127.0.0.1\nallow_anonymous true\n")
        broker.start()
        assert "anyone who reaches" in faults(run(broker, "doctor", "--json"))
        anonymous = {"broker_user": None, "broker_password_file": None, "broker_folder": None}
        assert not faults(run(broker, "doctor", "--json", **anonymous))
        monkeypatch.setattr("wid_stream.admin.doctor.broker.is_loopback", lambda host: False)
        assert "anyone who reaches" in faults(run(broker, "doctor", "--json", **anonymous))


@system
def test_in_a_cluster_the_doctor_checks_the_mapping_and_a_pen_moves_to_a_live_node(run, tmp_path, monkeypatch):
    with Fleet(tmp_path / "site", ["desk-1"], partitions=2) as fleet:
        broker = fleet.broker
        fleet.await_served_by([fleet.add_worker()])
        ran = run(broker, "doctor", "--json")
        assert (faults(ran), ran.out.count("the daemon answers")) == ("", 3)
        for wrong in (None, 8):
            assert faults(run(broker, "doctor", "--json", partitions=wrong)).count("does not divide the pens") == 3
        route_password = json.loads((broker.files / "plan.json").read_text())["route_password"]
        assert route_password not in "".join(map(broker.log, range(3)))

        live = broker.access("desk-1")
        dead = Access(live.host, free_port(), live.username, live.password, live.tls)
        monkeypatch.setattr("secrets.choice", lambda nodes: nodes[0])
        with Pen("desk-1", nodes=[dead, live], spool=False) as pen:
            assert pen.wait_until_connected(60)


@pytest.mark.parametrize("partitions", [1, 2, 7, 64, 1024])
def test_one_pen_tells_the_number_of_partitions(partitions):
    pen = pen_of_last_partition(partitions)
    assert [number for number in range(1, 1025) if partition_of(pen, number) == partitions - 1] == [partitions]


def test_a_password_never_leaves_the_machine_in_the_clear_or_shows_in_a_repr():
    with pytest.raises(UserError, match="needs TLS"):
        Pen("desk-1", "hall.example.org", password="hunter2", spool=False)
    assert "hunter2" not in repr(Access("127.0.0.1", 1, DAEMON, "hunter2"))


def test_the_doctor_finds_faults_in_settings_store_and_models(command, site, tmp_path, monkeypatch):
    def doctor(text=""):
        (site.settings.data / "settings.toml").write_text(f"embedded_port = {free_port()}\n{text}")
        return faults(command("doctor", "--json"))

    assert doctor() == ""
    assert "no such setting" in doctor("brokr = 1")
    secret(tmp_path, "x").chmod(0o644)
    assert "chmod o=" in doctor(f'broker_password_file = "{tmp_path}/password"')
    (tmp_path / "recognizer.onnx").write_text("not a model")
    assert "'neural'" in doctor(f'models = "{tmp_path}"')
    site.store.close()
    with (site.settings.data / "registry.db").open("r+b") as file:
        file.seek(file.seek(0, 2) // 8192 * 4096)
        file.write(b"\xff" * 8192)
    assert "damaged" in doctor()


def test_the_doctor_makes_no_store_and_the_models_no_telemetry(tmp_path):
    """With its telemetry on, ONNX Runtime keeps a device id in the home folder."""
    environment = {"HOME": str(tmp_path), "WID_STREAM_EMBEDDED_PORT": str(free_port())}
    words = [sys.executable, "-m", "wid_stream", "doctor"]
    assert "holds no store yet" in subprocess.check_output(words, env=environment, text=True)
    assert list(tmp_path.iterdir()) == []
