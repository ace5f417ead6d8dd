"""Where the console listens, and the address at which people reach it."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.settings import Settings

ADDRESS_FILE = "daemon.address"


def check_exposure(settings: Settings) -> None:
    """Tokens and handwriting must never cross a network in the clear."""
    if bool(settings.tls_certificate) != bool(settings.tls_key):
        raise UserError("set both tls_certificate and tls_key, or neither")
    if settings.tls_certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_certificate, settings.tls_key, "")
        except OSError as error:
            raise UserError(f"tls_certificate and tls_key must be a matching pair of PEM files: {error}") from None
    if is_loopback(settings.http_host) and not (settings.console_url or settings.behind_proxy):
        return
    if not (settings.tls_certificate or settings.behind_proxy):
        raise UserError(
            "beyond loopback the console needs HTTPS: set tls_certificate and tls_key, "
            "or behind_proxy if a proxy in front of it provides that"
        )
    if not settings.console_url:
        raise UserError("set console_url to the https:// address at which people will open the console")


def listen(settings: Settings) -> socket.socket:
    check_exposure(settings)
    host, port = settings.http_host, settings.http_port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(
            f"cannot serve HTTP on {host} port {port} ({error.strerror}); choose another with --http-port"
        ) from None
    # Connections inherit it. Without it, each answer's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


@contextmanager
def advertised(settings: Settings, listener: socket.socket) -> Iterator[None]:
    """Note the listener's address in the data folder for the length of the block, so that `doctor` can ask it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    file = settings.data / ADDRESS_FILE
    file.write_text(f"{'https' if settings.tls_certificate else 'http'}://{host}:{port}")
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def link(settings: Settings, secret: str | None = None, port: int | None = None) -> str:
    """The secret goes in the fragment, which a browser sends to no server and so into no log."""
    host = f"[{settings.http_host}]" if ":" in settings.http_host else settings.http_host
    own = f"{'https' if settings.tls_certificate else 'http'}://{host}:{port or settings.http_port}"
    return f"{str(settings.console_url or own).rstrip('/')}/{f'#token={secret}' if secret else ''}"
