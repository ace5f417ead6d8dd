"""Where the broker is, and how to prove who we are to it."""

import secrets
import ssl
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.logins import DAEMON, EMBEDDED_PASSWORD, SPARES, login, read_secret

if TYPE_CHECKING:  # the client is also installed alone, without the settings' libraries
    from wid_stream.settings import Settings

USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}


@dataclass(frozen=True)
class Access:
    """One node of a broker. With a `websocket_path`, such as `/mqtt`, it is reached by WebSocket."""

    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None
    websocket_path: str | None = None

    def __post_init__(self) -> None:
        if self.password and not (self.tls or is_loopback(self.host)):
            raise UserError(f"use mqtts:// or wss:// for {self.host}: beyond loopback a password needs TLS")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def beside_daemon(self) -> Self:
        """The same access under a spare name, if it is the daemon's: Mosquitto would throw the daemon off.

        Call it for each connection, so that two commands that pick the same spare soon part.
        """
        return replace(self, username=secrets.choice(SPARES)) if self.username == DAEMON else self

    @property
    def transport(self) -> Literal["tcp", "websockets"]:
        """The kind of connection, as paho calls it."""
        return "websockets" if self.websocket_path else "tcp"

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `aiomqtt.Client`."""
        proof = {"username": self.username, "password": self.password, "tls_context": self.tls}
        way = {"transport": self.transport, "websocket_path": self.websocket_path}
        return {"hostname": self.host, "port": self.port, **proof, **way}


class Address(NamedTuple):
    """One node of the setting `broker`."""

    host: str
    port: int
    secure: bool
    websocket_path: str | None


def broker_addresses(settings: Settings) -> list[Address]:
    """The setting `broker`, with each scheme's usual port filled in."""
    if len({url.scheme.startswith("ws") for url in settings.broker}) > 1:
        raise UserError("reach all of a broker's nodes by WebSocket, or none")
    addresses = []
    for url in settings.broker:
        path = (url.path or "/") + (f"?{url.query}" if url.query else "") if url.scheme in ("ws", "wss") else None
        host, port = str(url.host).strip("[]"), url.port or USUAL_PORTS[url.scheme]
        addresses.append(Address(host, port, url.scheme in ("mqtts", "wss"), path))
    return addresses


def broker_nodes(settings: Settings, pen: str | None = None) -> list[Access]:
    """How to reach each node of the broker. With a password and no `broker_user`, the user is that of `pen`."""
    if not settings.broker:
        return [_embedded(settings, as_pen=bool(pen))]
    password = read_secret(settings.broker_password_file) if settings.broker_password_file else None
    user = settings.broker_user or (login("pen", pen) if pen and password else None)
    if password is not None and not user:
        raise UserError("a password for the broker needs broker_user too")
    nodes = []
    for host, port, secure, websocket_path in broker_addresses(settings):
        if not secure and settings.broker_certificate:
            raise UserError(f"use mqtts:// or wss:// for {host}: a certificate needs TLS")
        nodes.append(Access(host, port, user, password, _tls(settings) if secure else None, websocket_path))
    return nodes


def _embedded(settings: Settings, as_pen: bool) -> Access:
    """A pen needs no password there, and may be run by a user who cannot read it."""
    file = settings.data / EMBEDDED_PASSWORD
    if as_pen or not file.exists():
        return Access(settings.embedded_host, settings.embedded_port)
    return Access(settings.embedded_host, settings.embedded_port, DAEMON, read_secret(file))


def _tls(settings: Settings) -> ssl.SSLContext:
    """The broker's certificate and name are always verified."""
    try:
        context = ssl.create_default_context(cafile=settings.broker_ca)
        if settings.broker_ca:
            # This flag refuses an authority with no key usage, as Mosquitto's recipe makes it.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.broker_certificate:
            context.load_cert_chain(settings.broker_certificate, settings.broker_key, "")
    except OSError as error:
        raise UserError(f"broker_ca, broker_certificate and broker_key must be readable PEM files: {error}") from None
    return context
