import re
import shutil
import socket
import ssl
import subprocess
import sys
import time

import httpx
import pytest
from console_rig import serving
from rig import eventually

from wid_stream.console.address import check_exposure, listen
from wid_stream.daemon.broker import free_port
from wid_stream.db import tokens
from wid_stream.errors import UserError
from wid_stream.settings import Settings

# Written out, so that a new route is the administrator's alone until someone decides otherwise.
ALLOWED = {
    "pad": {"GET /me", "POST /sign-in", "GET /pad", "POST /pad/ink", "POST /pad/letters", "GET /prompts"},
    "application": {
        *(
            "GET /me",
            "POST /sign-in",
            "POST /pen-tokens",
            "GET /feed",
            "POST /identify",
            "POST /verify",
            "POST /compare",
        ),
        *("GET /writers", "POST /writers", "POST /writers/1/samples", "PATCH /writers/1"),
        *("GET /groups", "PUT /pens/1/group"),
        *("GET /enrollments", "PUT /enrollments/1", "POST /enrollments/1/confirm", "DELETE /enrollments/1"),
    },
    "invigilator": {
        *("GET /me", "POST /sign-in", "GET /openapi.json", "GET /sittings", "POST /sittings", "GET /sittings/1"),
        *("GET /sittings/1/report", "POST /sittings/1/open", "POST /sittings/1/close", "PATCH /sittings/1/seats/1"),
        *("PUT /alerts/1/1/review", "GET /alerts/1/1/evidence", "GET /seats/1/evidence"),
        *("POST /sittings/1/seats", "DELETE /sittings/1/seats/1", "GET /sittings/1/seats/1/appeal"),
        *("POST /spot-checks", "POST /spot-checks/from-file", "POST /seats/1/spot-check/finish"),
    },
}
PUBLIC_NAME = "console.test"


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("access"), largest_upload_mb=1) as console:
        yield console


@pytest.fixture(scope="module")
def routes(console):
    paths = console.admin.get("/openapi.json").json()["paths"]
    found = [(method.upper(), re.sub(r"{\w+}", "1", path)) for path, methods in paths.items() for method in methods]
    assert len(found) > 35
    return [
        (method, path.removeprefix("/api")) for method, path in found if path not in ("/health", "/ready", "/metrics")
    ]


@pytest.mark.parametrize("secret", [None, "wid_made-up"])
def test_every_route_refuses_a_missing_or_wrong_token(console, routes, secret):
    client = console.client(secret)
    assert {client.request(*route).status_code for route in routes} == {401}


@pytest.mark.parametrize("role", ALLOWED)
def test_every_route_refuses_a_lesser_role(console, routes, role):
    client = console.client(console.secrets[role])
    assert {" ".join(route) for route in routes if client.request(*route).status_code != 403} == ALLOWED[role]


def test_no_route_fails_on_nonsense(console, routes):
    for method, path in routes:
        if path != "/pens/feed":
            for body in (b"", b"\xff{", b'{"name": "\\ud800", "label": 1}', b"[]"):
                headers = {"Content-Type": "application/json"}
                answer = console.admin.request(method, path, params={"name": "x"}, content=body, headers=headers)
                assert answer.status_code < 500, (method, path, body)
                assert answer.is_success or isinstance(answer.json()["detail"], str)


def test_the_schema_is_whole(console):
    answer = console.admin.get("/openapi.json")
    assert (
        set(re.findall(r'"#/components/schemas/([^"]+)"', answer.text)) <= answer.json()["components"]["schemas"].keys()
    )
    assert answer.json()["paths"]["/api/pad"]["get"]["security"] == [{"token": ["administrator", "pad"]}]


def test_health_and_the_pages_files_need_no_token(console):
    anyone = console.client(base_url=console.url)
    assert anyone.get("/health").json()["alive"]
    assert anyone.get("/ready").status_code == 200
    assert "wid_ready 1.0" in anyone.get("/metrics").text
    assert "script-src 'self';" in anyone.get("/").headers["Content-Security-Policy"]
    assert "javascript" in anyone.get("/static/main.js").headers["Content-Type"]
    assert anyone.get("/static/%2e%2e/guard.py").status_code == 404


def test_a_revoked_token_is_refused_and_its_feed_ends(console):
    made = console.admin.post("/tokens", json={"label": "spare", "role": "administrator"}).json()
    assert made["link"] == f"{console.url}/#token={made['secret']}"
    spare = console.client(made["secret"], timeout=20)
    with spare.stream("GET", "/pens/feed") as feed:
        lines = feed.iter_lines()
        assert next(lines).startswith("data: ")
        console.admin.delete(f"/tokens/{made['id']}").raise_for_status()
        assert all(index < 40 for index, _ in enumerate(lines))
    assert spare.get("/me").status_code == 401
    assert made["secret"] not in console.admin.get("/tokens").text
    entry = console.admin.get("/audit").json()[0]
    assert (entry["action"], entry["actor"].startswith("the administrator (token ")) == ("revoke token", True)


def test_no_secret_is_stored(console):
    stored = b"".join(path.read_bytes() for path in console.site.settings.data.glob("registry.db*"))
    assert b"the invigilator" in stored
    assert not any(secret.encode() in stored for secret in console.secrets.values())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.test"}, 400),
        ({"Host": "127.0.0.1.elsewhere.test"}, 400),
        ({"Host": "[broken"}, 400),
        ({"Origin": "https://elsewhere.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
    ],
)
def test_other_sites_and_foreign_names_are_refused(console, headers, status):
    assert console.admin.get("/writers", headers=headers).status_code == status


def test_an_upload_has_a_size_limit_even_with_no_declared_length(console):
    content = b" " * (2**20 + 1)
    for body in (content, iter([content])):
        assert console.admin.post("/writers", params={"name": "x"}, content=body).status_code == 413


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"http_host": "0.0.0.0"}, "needs HTTPS"),
        ({"console_url": f"https://{PUBLIC_NAME}"}, "needs HTTPS"),
        ({"http_host": "0.0.0.0", "behind_proxy": True}, "console_url"),
        ({"tls_key": "key.pem"}, "both"),
        ({"tls_certificate": __file__, "tls_key": __file__}, "PEM"),
    ],
)
def test_beyond_loopback_it_needs_https(settings, advice):
    with pytest.raises(UserError, match=advice):
        check_exposure(Settings(**settings))


def test_answers_are_sent_without_waiting_for_an_acknowledgement():
    with listen(Settings(http_port=0)) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_declared_proxy_must_say_that_it_used_https(tmp_path):
    with serving(tmp_path, behind_proxy=True, console_url=f"https://{PUBLIC_NAME}") as console:
        assert console.admin.get("/me", headers={"Host": PUBLIC_NAME}).status_code == 403
        headers = {"Host": PUBLIC_NAME, "X-Forwarded-Proto": "https", "Origin": f"https://{PUBLIC_NAME}"}
        made = console.admin.post("/tokens", headers=headers, json={"label": "x", "role": "invigilator"})
        assert made.json()["link"].startswith(f"https://{PUBLIC_NAME}/#token=")


@pytest.mark.system
def test_it_serves_its_own_https(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=console -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([shutil.which("openssl"), *words.split(), "-keyout", key, "-out", certificate], check=True)
    with serving(tmp_path / "data", tls_certificate=certificate, tls_key=key) as console:
        options = {
            "base_url": f"https://127.0.0.1:{console.port}",
            "verify": ssl.create_default_context(cafile=certificate),
        }
        assert console.client(console.secrets["pad"], **options).get("/api/me").json()["role"] == "pad"
        with pytest.raises(httpx.TransportError):
            console.admin.get("/me")


@pytest.mark.slow
def test_the_first_start_alone_prints_a_link_and_a_viewer_does_not_hold_up_the_stop(tmp_path):
    port = free_port()
    words = ["serve", "--data", tmp_path, "--http-port", str(port), "--embedded-port", str(free_port())]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "wid_stream", *words], **pipes) as daemon:
        try:
            address, secret = daemon.stdout.readline().split()[-1].split("#token=")
            headers = {"Authorization": f"Bearer {secret}"}
            with httpx.stream("GET", f"{address}api/pens/feed", headers=headers, timeout=60, trust_env=False) as feed:
                lines = feed.iter_lines()
                eventually(lambda: '"trouble":null' in next(lines))
                daemon.terminate()
                logged = daemon.communicate(timeout=60)[1]
        finally:
            daemon.kill()
    assert (address, daemon.returncode) == (f"http://127.0.0.1:{port}/", 0)
    assert secret not in logged
    assert "ERROR" not in logged
    with serving(tmp_path) as console:
        assert tokens.first(console.site.store) is None
        lasting = console.client(secret).post("/sign-in").json()["secret"]
        assert (
            console.client(secret).get("/me").status_code == console.client(secret).post("/sign-in").status_code == 401
        )
        assert console.client(lasting).get("/me").json()["role"] == "administrator"
        assert console.client(lasting).post("/sign-in").json()["secret"] == lasting


def test_a_first_link_that_nobody_opens_runs_out_and_the_next_start_prints_another(site, monkeypatch):
    secret, now = tokens.first(site.store), time.time()
    assert tokens.verify(site.store, secret)
    monkeypatch.setattr(time, "time", lambda: now + 3601)
    assert tokens.verify(site.store, secret) is None
    assert tokens.verify(site.store, tokens.first(site.store))


def test_the_tokens_command(command, site):
    secret = command("tokens", "create", "Hall 2", "--role", "pad", "--pen", "t-2", "--bare").out.strip()
    (listed,) = command("tokens", "list", "--json").records
    assert tokens.verify(site.store, secret)[:4] == (listed["token"], "Hall 2", "pad", "t-2")
    assert command("tokens", "revoke", listed["token"]).status == 0
    assert tokens.verify(site.store, secret) is None
    for wrong in (["--role", "pad"], ["--role", "owner"], ["--role", "invigilator", "--pen", "t"]):
        assert command("tokens", "create", "x", *wrong).status == 1
