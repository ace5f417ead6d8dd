"""A PostgreSQL server of the tests' own, on loopback."""

import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from wid_stream.daemon.broker import free_port

USER = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root


def program(name):
    """Debian keeps the server's programs off the path."""
    return shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


class Postgres:
    """The role `wid` is an ordinary one, which needs `password`."""

    def __init__(self, password=None, options=""):
        self.port, self.password, self.options = free_port(), password, options

    def __enter__(self):
        self.folder = Path(mkdtemp(prefix="wid-postgres-"))
        if USER:
            shutil.chown(self.folder, USER)
        host = "scram-sha-256" if self.password else "trust"
        self._run("initdb", "--no-sync", "-E", "UTF8", "-U", "admin", "--auth-local=trust", f"--auth-host={host}")
        self.start()
        self.execute(f"CREATE ROLE wid LOGIN PASSWORD '{self.password or ''}'")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return int((self.folder / "postmaster.pid").read_text().split()[0])

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self.options}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        """As a crash would: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    def execute(self, statement):
        import psycopg

        with psycopg.connect(
            f"host={self.folder} port={self.port} user=admin dbname=postgres", autocommit=True
        ) as link:
            cursor = link.execute(statement)
            return cursor.fetchone() if cursor.description else None

    @contextmanager
    def database(self):
        name = f"wid_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} OWNER wid")
        yield f"postgresql://wid@127.0.0.1:{self.port}/{name}"
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, name, *words):
        words = [program(name), *words, "-D", self.folder]
        subprocess.run(words, check=True, user=USER, cwd=self.folder, stdout=subprocess.DEVNULL)
