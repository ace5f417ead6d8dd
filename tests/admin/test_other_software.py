"""Brokers, certificates and platforms as they really are."""

import asyncio
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack

import pytest
from brokers import Client, Refused, plain_mosquitto

from wid_stream.admin.brokers.nats_release import installed_release, is_mended
from wid_stream.admin.doctor.window import check_window
from wid_stream.client.access import broker_nodes
from wid_stream.client.trouble import connect_anonymously, explain
from wid_stream.settings import load_settings
from wid_stream.wire import Topics


@pytest.mark.parametrize(
    ("printed", "mended"),
    [("2.9.10", False), ("2.11.14", False), ("2.11.15", True), ("2.12.5", False), ("2.12.6", True), ("2.15.1", True)],
)
def test_a_nats_that_does_not_enforce_rights_is_known(printed, mended, tmp_path, monkeypatch):
    (tmp_path / "nats-server").write_text(f"#!/bin/sh\necho nats-server: v{printed}\n")
    (tmp_path / "nats-server").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert is_mended(installed_release()) is mended


@pytest.mark.system
def test_the_tests_run_on_a_mended_nats():
    assert is_mended(installed_release())


@pytest.mark.system
@pytest.mark.parametrize(("window", "state"), [(32, "warning"), (256, "ok")])
def test_the_doctor_measures_the_brokers_window(tmp_path, window, state):
    with plain_mosquitto(tmp_path, f"max_inflight_messages {window}") as access:
        finding = asyncio.run(check_window(access, Topics()))
    assert (finding.state, "only 32 messages" in finding.detail) == (state, window == 32)


@pytest.mark.system
def test_a_mosquitto_that_is_out_of_files_is_not_taken_for_a_wrong_port(tmp_path):
    with plain_mosquitto(tmp_path, prefix=["prlimit", "--nofile=24"]) as access, ExitStack() as pens:
        for _ in range(24):
            pens.enter_context(socket.create_connection((access.host, access.port)))
        with pytest.raises(Refused):
            Client(access)
        assert "LimitNOFILE" in explain(access, "no reason was given")


@pytest.mark.system
def test_an_authority_made_by_mosquittos_recipe_is_trusted_under_strict_defaults(tmp_path, monkeypatch):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for words in (
        f"req -new -x509 -days 9 -extensions v3_ca {key} -keyout ca.key -out ca.crt -subj /CN=hall",
        f"req -new {key} -keyout server.key -out server.csr -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 9",
    ):
        subprocess.run(["openssl", *words.split()], cwd=tmp_path, check=True, capture_output=True)
    usual = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    with plain_mosquitto(tmp_path, f"certfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key") as plain:
        settings = load_settings(data=tmp_path, broker=f"mqtts://localhost:{plain.port}", broker_ca=tmp_path / "ca.crt")
        assert connect_anonymously(*broker_nodes(settings)).admitted
        strict = as_in_python_3_13(cafile=tmp_path / "ca.crt")
        with socket.create_connection((plain.host, plain.port)) as connection, pytest.raises(ssl.SSLError):
            strict.wrap_socket(connection, server_hostname="localhost")


def test_the_doctor_needs_no_module_that_windows_lacks():
    lacking = "import sys; sys.modules.update(dict.fromkeys(['grp', 'pwd', 'resource']))"
    subprocess.run([sys.executable, "-c", f"{lacking}; import wid_stream.admin.doctor.broker"], check=True)
