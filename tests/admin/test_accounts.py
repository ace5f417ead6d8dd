"""`broker-config`, `pens add` and their kin, as far as files show. No broker runs here."""

import csv
import grp
import json
import os
import stat

import bcrypt
import pytest
from brokers import Broker
from rig import run_command

from wid_stream.admin import accounts
from wid_stream.db.store import Store
from wid_stream.db.writers import audit_log


@pytest.fixture
def broker(tmp_path, capsys):
    made = Broker(tmp_path, "mosquitto")
    capsys.readouterr()
    return made


@pytest.fixture
def run(broker, capsys, monkeypatch):
    return lambda *words, config=broker.config: run_command([*words, "--config", config], capsys, monkeypatch)


def pens_at(broker):
    logins = [line.partition(":")[0] for line in (broker.files / "passwords").read_text().splitlines()]
    return {login for login in logins if "@" not in login and not login.startswith("wid-stream-doctor")}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_list_of_pens_gets_passwords_that_are_kept_nowhere_else(broker, run, tmp_path):
    pens = ["007", "-x", "aa:bb", *(f"desk-{number}" for number in range(200))]
    lines = ["Pens for Hall 2;;", ";;", "Room;Pen ID;Note", *(f"é;{pen} ;" for pen in pens), ";;", "spare desk;;"]
    (tmp_path / "list.csv").write_text("\r\n".join(lines), "cp1252")
    ran = run("pens", "add", "--from", tmp_path / "list.csv", "--to", sheet := tmp_path / "passwords.csv")
    assert (ran.status, "NOT IN FORCE" in ran.err, mode(sheet)) == (0, True, 0o600)
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [(row["pen"], row["user"]) for row in rows[:3]] == [("'007", "'007"), ("'-x", "'-x"), ("aa:bb", "aa.bb")]
    assert pens_at(broker) == {pen.replace(":", ".") for pen in pens}
    stored = {each.name: each for each in accounts.listing(Store(broker.settings.data))}
    assert bcrypt.checkpw(rows[0]["password"].encode(), stored["007"].bcrypt.encode())
    elsewhere = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path != sheet)
    assert not any(row["password"].encode() in elsewhere + (ran.out + ran.err).encode() for row in rows)

    assert run("pens", "revoke", "--from", sheet).status == 0
    assert pens_at(broker) == set()
    assert [each.action for each in audit_log(Store(broker.settings.data))][-2:] == ["add account", "revoke account"]


def test_a_pen_keeps_its_password_unless_it_is_renewed(broker, run):
    (first,) = run("pens", "add", "a", "--json").records
    before = (broker.files / "passwords").read_text()
    assert "--renew" in run("pens", "add", "a").err
    assert (broker.files / "passwords").read_text() == before
    assert [each["pen"] for each in run("pens", "add", "a", "b", "--json").records] == ["b"]
    assert run("pens", "add", "a", "--renew", "--json").records[0]["password"] != first["password"]


@pytest.mark.parametrize(
    ("words", "content", "complaint"),
    [
        (["--from", "list.csv"], "pen\na\nb c\nd/#\n", "line 3: a pen id is"),
        (["--from", "list.csv"], "pen\na\nb\na\n", "line 4: the pen 'a' is on line 2 too"),
        (["--from", "list.csv"], "a\nb\n", "no header names a column for 'pen'"),
        (["--from", "list.csv"], "pen\n", "lists no pen"),
        (["a", "--to", "list.csv"], "precious", "exists already"),
        (["a", "--to", "nowhere/passwords.csv"], "", "No such file"),
        (["a", "b", "--password-file", "one"], "", "holds one password"),
        (["a", "board@consumer"], "", "a pen id is"),
        (["a", "x\nuser y"], "", "a pen id is"),
        (["a", "wid-stream-doctor"], "", "kept for"),
    ],
)
def test_bad_input_adds_nobody(broker, run, tmp_path, monkeypatch, words, content, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.csv").write_text(content)
    ran = run("pens", "add", *words)
    assert (ran.status > 0, complaint in ran.err, ran.out) == (True, True, "")
    assert [each["role"] for each in run("accounts", "list", "--json").records] == ["daemon"]
    assert (tmp_path / "list.csv").read_text() == content


def test_a_revocation_is_whole_and_says_when_it_is_not_in_force(broker, run, tmp_path):
    run("pens", "add", "a", "b")
    assert "'typo'" in run("pens", "revoke", "a", "typo").err
    assert pens_at(broker) == {"a", "b"}
    ran = run("pens", "revoke", "a", config=broker.write_settings(tmp_path / "failing.toml", broker_reload="false"))
    assert (ran.status, "NOT IN FORCE" in ran.err, ran.out) == (1, True, "")
    working = broker.write_settings(tmp_path / "working.toml", broker_reload=f"touch {tmp_path / 'reloaded'}")
    assert run("pens", "revoke", "a", config=working) == (0, "revoked a\n", "")
    assert (pens_at(broker), (tmp_path / "reloaded").exists()) == ({"b"}, True)


def test_a_restore_brings_back_no_revoked_account(broker, run, tmp_path):
    run("pens", "add", "lost")
    assert run("backup", tmp_path / "backup.zip").status == 0
    run("pens", "revoke", "lost")
    assert run("restore", tmp_path / "backup.zip", "--yes").status == 0
    run("pens", "add", "new")
    assert pens_at(broker) == {"new"}


def test_another_store_cannot_replace_the_brokers_accounts(broker, run, tmp_path):
    run("pens", "add", "a")
    for words in (("broker-config", "mosquitto", *broker.options), ("pens", "add", "b")):
        assert "another store" in run(*words, "--data", tmp_path / "other").err
    assert pens_at(broker) == {"a"}
    afresh = broker.write_settings(tmp_path / "afresh.toml", data=tmp_path / "other", broker_folder=None)
    assert "does not know" in run("broker-config", "mosquitto", *broker.options, config=afresh).err


def test_the_daemons_password_can_be_renewed(broker, run, tmp_path):
    assert run("accounts", "renew-daemon", "--password-file", tmp_path / "new").status == 0
    (daemon,) = accounts.listing(Store(broker.settings.data))
    assert bcrypt.checkpw((tmp_path / "new").read_bytes().strip(), daemon.bcrypt.encode())
    assert f"{daemon.login}:{daemon.pbkdf2}" in (broker.files / "passwords").read_text()


def test_the_files_are_private_or_shared_with_the_brokers_group_alone(broker, run):
    assert {mode(path) for path in [*broker.files.iterdir(), broker.values["broker_password_file"]]} == {0o600}
    assert mode(broker.files) == 0o700
    group = grp.getgrgid(os.getgid())
    assert run("broker-config", "mosquitto", *broker.options, "--group", group.gr_name).status == 0
    run("pens", "add", "a")
    assert {(mode(path), path.stat().st_gid) for path in broker.files.iterdir()} == {(0o640, group.gr_gid)}
    assert mode(broker.files) == 0o2750


def test_writing_the_configuration_again_changes_no_password(tmp_path):
    broker = Broker(tmp_path, "nats", nodes=3, pens=["a"])
    files = [*broker.files.iterdir(), broker.values["broker_password_file"]]
    before = [path.read_bytes() for path in files]
    broker.command("broker-config", "nats", *broker.options)
    assert [path.read_bytes() for path in files] == before


@pytest.mark.parametrize(
    ("program", "nodes", "tls", "more", "complaint"),
    [
        ("mosquitto", [], True, [], "first say where"),
        ("mosquitto", ["mqtt://hall.example.org"], False, [], "needs TLS"),
        ("mosquitto", ["mqtt://127.0.0.1"], False, ["--listen", "0.0.0.0"], "needs TLS"),
        ("mosquitto", ["mqtts://hall.example.org"], False, [], "goes with --certificate"),
        ("mosquitto", ["mqtts://a.example.org"], True, ["--listen", "x\nallow_anonymous true"], "IP address"),
        ("mosquitto", ["mqtts://a.example.org"], True, ["--state", "x\nallow_anonymous true"], "rename it"),
        ("mosquitto", ["mqtts://a.example.org"], True, ["--key", "client.key"], "its unencrypted key"),
        ("mosquitto", ["mqtts://a.example.org"], True, ["--client-ca", "client.key"], "an authority's"),
        ("mosquitto", ["mqtts://a.example.org"], True, ["--group", "no such"], "no group"),
        ("mosquitto", [f"mqtts://{name}.example.org" for name in "abc"], True, [], "need nats"),
        ("nats", [f"mqtts://{name}.example.org" for name in "ab"], True, [], "three different nodes"),
        ("nats", [f"mqtt://127.0.0.1:{port}" for port in (1, 2, 3)], False, [], "talk over TLS"),
    ],
)
def test_an_unsafe_or_unsound_broker_is_not_written(broker, run, monkeypatch, program, nodes, tls, more, complaint):
    monkeypatch.chdir(broker.folder)
    before = json.loads((broker.files / "plan.json").read_text())
    config = broker.write_settings(broker.folder / "other.toml", broker=nodes)
    certified = ["--certificate", "server.pem", "--key", "server.key"] if tls else []
    ran = run("broker-config", program, *certified, *more, config=config)
    assert (ran.status, complaint in ran.err) == (1, True), ran.err
    assert json.loads((broker.files / "plan.json").read_text()) == before


def test_a_folder_with_other_files_is_left_alone(broker, run, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc" / "mosquitto.conf").write_text("precious")
    config = broker.write_settings(tmp_path / "other.toml", broker_folder=tmp_path / "etc")
    assert "holds other files" in run("broker-config", "mosquitto", *broker.options, config=config).err
    assert (tmp_path / "etc" / "mosquitto.conf").read_text() == "precious"
