"""Finding the right PostgreSQL server, trusting it, and doing without it."""

import shutil

import pytest
import trustme
from postgres_server import USER, Postgres
from rig import site_at

from wid_stream.daemon.broker import free_port
from wid_stream.db import schema
from wid_stream.db.claims import ClaimsLost, FleetClaims
from wid_stream.db.postgres import tls_defaults
from wid_stream.errors import UserError

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def server():
    """A second server, with a certificate from `server.authority`."""
    with Postgres() as server:
        server.authority = trustme.CA()
        pem = server.folder / "server.pem"
        server.authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
        pem.chmod(0o600)
        if USER:
            shutil.chown(pem, USER)
        server.options = f"-c ssl=on -c ssl_cert_file={pem} -c ssl_key_file={pem}"
        server.stop()
        server.start()
        yield server


def test_of_several_hosts_the_one_that_takes_writes_is_used(server, postgres, tmp_path):
    with postgres.database() as address:
        name = address.rpartition("/")[2]
        server.execute(f"CREATE DATABASE {name} OWNER wid")
        server.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), server.port, postgres.port))
        with site_at(tmp_path, database=f"postgresql://wid@{hosts}/{name}") as site, site.store.editing() as edit:
            assert edit.connection.exec_driver_sql("SHOW port").scalar() == str(postgres.port)


def test_a_worker_whose_server_refuses_writes_gives_up_its_claims(server, tmp_path):
    with server.database() as address, site_at(tmp_path, database=address) as site:
        claims = FleetClaims(site.store.journal, 1, "")
        claims.review()
        with claims.writing() as connection:
            connection.exec_driver_sql("SET default_transaction_read_only = on")
        with pytest.raises(ClaimsLost, match="read-only"), claims.writing() as connection:
            connection.execute(schema.surveys.delete())
        assert not claims.joined


def test_verify_full_trusts_the_systems_authorities(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with server.database() as address:
        address = address.replace("127.0.0.1", "localhost") + "?sslmode=verify-full"
        with pytest.raises(UserError, match="certificate verify failed"):
            site_at(tmp_path / "data", database=address).store.revision()
        server.authority.cert_pem.write_to_path(tmp_path / "system.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
        with site_at(tmp_path / "data", database=address) as site:
            assert site.store.revision() == 0


@pytest.mark.parametrize(
    ("given", "mode"),
    [
        ({"host": "127.0.0.1,localhost"}, None),
        ({"host": "/run/postgresql"}, None),
        ({"host": "127.0.0.1,db.test"}, "verify-full"),
        ({"hostaddr": "192.0.2.1"}, "verify-full"),
    ],
)
def test_beyond_this_machine_the_certificate_is_verified(given, mode):
    assert tls_defaults(given).get("sslmode") == mode
