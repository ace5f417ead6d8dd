"""Where the broker is, and how to prove who we are to it."""

import ssl
from dataclasses import dataclass, field
from typing import Any

from wid_stream.errors import UserError
from wid_stream.settings import Settings, is_loopback, read_secret


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def options(self) -> dict[str, Any]:
        """For `aiomqtt.Client`."""
        secrets = {"username": self.username, "password": self.password, "tls_context": self.tls}
        return {"hostname": self.host, "port": self.port, **secrets}


def broker_addresses(settings: Settings) -> list[tuple[str, int, bool]]:
    """Each node's host and port, and whether it speaks TLS."""
    schemes = [(url, url.scheme == "mqtts") for url in settings.broker]
    return [(str(url.host).strip("[]"), url.port or (8883 if secure else 1883), secure) for url, secure in schemes]


def broker_nodes(settings: Settings) -> list[Access]:
    if not settings.broker:
        return [Access(settings.embedded_host, settings.embedded_port)]
    password = read_secret(settings.broker_password_file) if settings.broker_password_file else None
    if password is not None and not settings.broker_user:
        raise UserError("a password for the broker needs broker_user too")
    nodes = []
    for host, port, secure in broker_addresses(settings):
        if not secure and (settings.broker_certificate or (password and not is_loopback(host))):
            raise UserError(f"use mqtts:// for {host}: a password or a certificate needs TLS")
        nodes.append(Access(host, port, settings.broker_user, password, _tls(settings) if secure else None))
    return nodes


def _tls(settings: Settings) -> ssl.SSLContext:
    """The broker's certificate and name are always verified."""
    try:
        context = ssl.create_default_context(cafile=settings.broker_ca)
        if settings.broker_certificate:
            context.load_cert_chain(settings.broker_certificate, settings.broker_key, "")
    except OSError as error:
        raise UserError(f"broker_ca, broker_certificate and broker_key must be readable PEM files: {error}") from None
    return context
