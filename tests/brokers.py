"""Real Mosquitto and NATS on loopback, run from the files that `wid-stream broker-config` writes."""

import getpass
import json
import os
import queue
import shutil
import signal
import ssl
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO

import paho.mqtt.client as paho
import trustme
from rig import ROOT, eventually, listening

from wid_stream.cli import app
from wid_stream.client.access import Access
from wid_stream.daemon.broker import free_port
from wid_stream.logins import DAEMON, login, read_secret
from wid_stream.settings import load_settings

HOST = "127.0.0.1"
PATIENCE = 30
os.environ["PATH"] = os.pathsep.join([str(ROOT / ".tools/usr/sbin"), os.environ["PATH"]])  # the Makefile's NATS


class Refused(Exception):
    """The broker would not have the client."""


class Client:
    """One connection, which is never made again."""

    def __init__(self, access, identifier="", clean=True):
        self.heard, self.dropped, self._answers = [], False, queue.Queue()
        self.mqtt = paho.Client(paho.CallbackAPIVersion.VERSION2, identifier, clean, reconnect_on_failure=False)
        self.mqtt.username_pw_set(access.username, access.password)
        if access.tls:
            self.mqtt.tls_set_context(access.tls)
        self.mqtt.on_connect = lambda _client, _data, _flags, reason, _: self._answers.put(not reason.is_failure)
        self.mqtt.on_subscribe = lambda _client, _data, _mid, reasons, _: self._answers.put(not reasons[0].is_failure)
        self.mqtt.on_message = lambda _client, _data, message: self.heard.append((message.topic, message.payload))
        self.mqtt.on_disconnect = self._drop
        try:
            self.mqtt.connect(access.host, access.port)
        except OSError as error:
            raise Refused(error) from None
        self.mqtt.loop_start()
        if not self._answers.get(timeout=PATIENCE):
            self.__exit__()
            raise Refused(access.username)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.mqtt.disconnect()
        self.mqtt.loop_stop()

    def subscribe(self, topic, qos=1):
        """Whether the broker says that it agrees."""
        self.mqtt.subscribe(topic, qos)
        return self._answers.get(timeout=PATIENCE)

    def publish(self, topic, payload=b"x", qos=1, retain=False):
        self.mqtt.publish(topic, payload, qos, retain).wait_for_publish(PATIENCE)

    @property
    def topics(self):
        return {topic for topic, _ in self.heard}

    def _drop(self, *_):
        self.dropped = True
        self._answers.put(False)


@contextmanager
def plain_mosquitto(folder, lines="", prefix=()):
    """The `Access` of a Mosquitto that admits anyone, with these lines in its configuration."""
    access, config = Access(HOST, free_port()), folder / "mosquitto.conf"
    own = f"user {getpass.getuser()}\nlistener {access.port} {HOST}\nallow_anonymous true\nlog_dest none\n"
    config.write_text(f"{own}{lines}\n")
    with subprocess.Popen([*prefix, shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config]) as broker:
        try:
            eventually(lambda: listening(access.port))
            yield access
        finally:
            broker.kill()


class Broker:
    """A broker in `folder`, for a `with` block. `config` is the daemon's settings file, with `settings` added.

    Each of `pens` and `consumers` has an account, which `access` gives. More can be added while it runs.
    """

    def __init__(self, folder, kind, nodes=1, pens=(), consumers=(), tls=True, client_certificates=False, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.kind, self.tls, self.client_certificates = folder, kind, tls, client_certificates
        ports = set()
        while len(ports) < 2 * nodes:
            ports.add(free_port())
        self.ports, self.route_ports = sorted(ports)[:nodes], sorted(ports)[nodes:]
        self.processes, self.passwords = [None] * nodes, {}
        self.config, self.files = folder / "settings.toml", folder / "broker"
        self.options = ["--state", folder / "state", *(f"--route-port={port}" for port in self.route_ports)]
        (folder / "state").mkdir()
        self.values = {
            "data": folder / "data",
            "broker": [f"{'mqtts' if tls else 'mqtt'}://{HOST}:{port}" for port in self.ports],
            "broker_user": DAEMON,
            "broker_password_file": folder / "broker-password",
            "broker_folder": self.files,
        }
        if tls:
            self._certify()
        self.values |= settings
        self.write_settings(self.config)
        self.node_files = self.command("broker-config", kind, *self.options).splitlines()
        self.passwords[DAEMON] = read_secret(self.values["broker_password_file"])
        if pens:
            self.add("pens", *pens)
        for consumer in consumers:
            self.add("accounts", consumer)

    def __enter__(self):
        try:
            for node in range(len(self.ports)):
                self.start(node)
            for node in range(len(self.ports)):
                eventually(lambda node=node: self.admits(self.access("command-1", "daemon", node)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in range(len(self.ports)):
            self.kill(node)

    @property
    def settings(self):
        return load_settings(self.config)

    def write_settings(self, path, **changes):
        """A change to None leaves that setting out."""
        values = {name: value for name, value in (self.values | changes).items() if value is not None}
        lines = [f"{name} = {json.dumps(value, default=str, ensure_ascii=False)}\n" for name, value in values.items()]
        path.write_text("".join(lines), "utf-8")
        return path

    def command(self, *words):
        """Runs `wid-stream` in this process, with the daemon's settings. Returns what it printed."""
        with redirect_stdout(StringIO()) as printed:
            app([*map(str, words[:2]), "--config", str(self.config), *map(str, words[2:])], standalone_mode=False)
        return printed.getvalue()

    def add(self, family, *names):
        """`family` is "pens" or "accounts". A running broker needs `reload` afterwards."""
        for line in self.command(family, "add", "--json", "--", *names).splitlines():
            self.passwords[json.loads(line)["user"]] = json.loads(line)["password"]

    def access(self, name, role="pen", node=0):
        """For `Client` or `Pen(id, nodes=[...])`. The daemon's spares are "command-N"."""
        user, context = login(role, name), None
        if self.tls:
            context = ssl.create_default_context(cafile=self.folder / "ca.pem")
            if self.client_certificates:
                context.load_cert_chain(self.folder / "client.pem", self.folder / "client.key")
        return Access(HOST, self.ports[node], user, self.passwords[DAEMON if role == "daemon" else user], context)

    def admits(self, access):
        with suppress(Refused), Client(access):
            return True
        return False

    def start(self, node=0):
        program = "mosquitto" if self.kind == "mosquitto" else "nats-server"
        words = [shutil.which(program) or f"/usr/sbin/{program}", "-c", self.node_files[node]]
        if self.kind == "mosquitto" and os.geteuid() == 0:
            # Mosquitto would turn into a user who cannot enter the tests' folders.
            (self.folder / "include").mkdir(exist_ok=True)
            shutil.copy(self.node_files[node], self.folder / "include")
            words[2] = self.folder / "as-root.conf"
            words[2].write_text(f"user root\ninclude_dir {self.folder / 'include'}\n", "utf-8")
        with (self.folder / f"node-{node}.log").open("a") as log:
            self.processes[node] = process = subprocess.Popen(words, stdout=log, stderr=log)
        eventually(lambda: listening(self.ports[node]) or process.poll() is not None)
        assert process.poll() is None, self.log(node)

    def kill(self, node=0):
        if process := self.processes[node]:
            process.kill()
            process.wait()
            self.processes[node] = None

    def log(self, node=0):
        return (self.folder / f"node-{node}.log").read_text()

    @property
    def reload_command(self):
        """For the setting `broker_reload`."""
        return f"sh -c 'kill -HUP {' '.join(str(each.pid) for each in self.processes if each)}'"

    def reload(self):
        for process in filter(None, self.processes):
            process.send_signal(signal.SIGHUP)

    def spawn(self, *words, config=None, **options):
        """`wid-stream` as a process of its own."""
        words = [sys.executable, "-m", "wid_stream", *words, "--config", config or self.config]
        return subprocess.Popen(list(map(str, words)), text=True, **options)

    def _certify(self):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        for name, identity in (("server", HOST), ("client", "client.example.org")):
            issued = authority.issue_cert(identity)
            issued.cert_chain_pems[0].write_to_path(self.folder / f"{name}.pem")
            issued.private_key_pem.write_to_path(self.folder / f"{name}.key")
        self.values["broker_ca"] = self.folder / "ca.pem"
        self.options += ["--certificate", self.folder / "server.pem", "--key", self.folder / "server.key"]
        if self.client_certificates:
            self.options += ["--client-ca", self.folder / "ca.pem"]
            self.values |= {"broker_certificate": self.folder / "client.pem", "broker_key": self.folder / "client.key"}
