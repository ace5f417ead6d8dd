"""What a broker's files are made from, checked so that it is safe."""

import secrets
import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from wid_stream.client.access import broker_addresses
from wid_stream.errors import UserError
from wid_stream.hosts import as_ip, is_loopback
from wid_stream.settings import Settings

type Kind = Literal["mosquitto", "nats"]
ROUTE_PORT = 6222


class Node(msgspec.Struct):
    """One server of the broker."""

    host: str
    port: int
    listen: str | None  # None is every address
    route_port: int


class Tls(msgspec.Struct):
    """The paths of the broker's certificate and key, and of the authorities that it trusts."""

    certificate: str
    key: str
    client_ca: str | None
    route_ca: str | None


class Plan(msgspec.Struct):
    """All that `broker-config` was told, kept so that the files can be written again when an account changes."""

    kind: Kind
    site: str
    prefix: str
    partitions: int | None
    nodes: list[Node]
    state: str
    tls: Tls | None
    route_password: str = msgspec.field(default_factory=lambda: secrets.token_hex(24))


def nodes_of(settings: Settings, kind: Kind, tls: Tls | None, listen: str | None, routes: Sequence[int]) -> list[Node]:
    """A node for each address in the setting `broker`."""
    addresses = broker_addresses(settings)
    if not addresses:
        raise UserError('first say where the broker will be, as in the setting broker = "mqtts://hall.example.org"')
    if addresses[0].websocket_path:
        raise UserError("these files set up plain MQTT: give the setting broker an mqtt:// or mqtts:// address")
    if kind == "mosquitto" and (len(addresses) > 1 or settings.partitions):
        raise UserError("Mosquitto serves one daemon from one address; several nodes or partitions need nats")
    if len(addresses) == 2 or len(set(addresses)) < len(addresses):
        raise UserError("a cluster needs three different nodes or more: of two, neither can go on without the other")
    if listen and not as_ip(listen):
        raise UserError(f"--listen takes an IP address, which {listen!r} is not")
    if len(routes) not in (0, 1, len(addresses)):
        raise UserError("give --route-port once, or once for each node")
    nodes: list[Node] = []
    for number, (host, port, secure, _) in enumerate(addresses):
        address = str(as_ip(listen or host) or "127.0.0.1") if listen or is_loopback(host) else None
        if not secure and not (address and is_loopback(address) and is_loopback(host)):
            raise UserError(f"beyond loopback the broker needs TLS: use mqtts://{host}, with --certificate and --key")
        if secure != bool(tls):
            raise UserError("mqtts:// in the setting broker goes with --certificate and --key, and mqtt:// without")
        first_free = (routes[0] if routes else ROUTE_PORT) + sum(each.host == host for each in nodes)
        nodes.append(Node(host, port, address, routes[number] if len(routes) > 1 else first_free))
    if len(nodes) > 1 and not tls:
        raise UserError("the nodes of a cluster talk over TLS: use mqtts://, with --certificate and --key")
    return nodes


def tls_of(certificate: Path | None, key: Path | None, client_ca: Path | None, route_ca: Path | None) -> Tls | None:
    """The broker's TLS files, once they have been seen to load; or None if none are given."""
    if not (certificate and key):
        if certificate or key or client_ca:
            raise UserError("TLS needs both --certificate and --key")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, "")
    except OSError as error:
        raise UserError(f"{certificate} and {key} must be a certificate and its unencrypted key: {error}") from None
    for authority in filter(None, (client_ca, route_ca)):
        try:
            context.load_verify_locations(authority)
        except OSError as error:
            raise UserError(f"{authority} must hold an authority's certificate, as PEM: {error}") from None
    clients, routes = (one_line(each) if each else None for each in (client_ca, route_ca))
    return Tls(one_line(certificate), one_line(key), clients, routes)


def one_line(path: Path) -> str:
    """An absolute path that fits Mosquitto's configuration, which has no quoting.

    Links are kept, since a renewal may point them elsewhere.
    """
    text = str(path.absolute())
    if not text.isprintable() or text != text.strip():
        raise UserError(f"a broker cannot be given the path {text!r}; rename it")
    return text
