"""Why a broker cannot be reached, in words that say what to mend. MQTT libraries report only a lost connection."""

import base64
import secrets
import socket
import ssl
from typing import BinaryIO, NamedTuple

from wid_stream.client.access import Access
from wid_stream.errors import UserError

PATIENCE = 5  # seconds
# MQTT 3.1.1, a clean session, and neither a client id nor a user: it can take nobody's place.
ANONYMOUS_CONNECT = b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00"
CONNACK, ACCEPTED, DISCONNECT = b"\x20\x02", b"\x00", b"\xe0\x00"
BAD_LOGIN = (134, 135)  # the reason codes for a bad user or password, and for not being authorized
OTHER_SCHEMES = "check the port, or use mqtts://, ws:// or wss://"


class Answer(NamedTuple):
    """What a broker says to a client with no account."""

    admitted: bool
    expiry: float | None  # of the broker's certificate


def connect_anonymously(access: Access) -> Answer:
    """Connect with no account. Raises `UserError` if no broker answers."""
    try:
        with socket.create_connection((access.host, access.port), PATIENCE) as plain:
            return _connect_anonymously(access, plain)
    except OSError as error:
        raise UserError(f"no broker at {access} ({error.strerror or error}); is it running?") from None


def explain(access: Access, error: object) -> str:
    """A sentence on why a connection failed. `error` is a refusal's reason code, or what the MQTT library raised."""
    if getattr(getattr(error, "rc", error), "value", None) in BAD_LOGIN:
        if not access.username:
            return f"the broker at {access} needs an account: set broker_user and broker_password_file"
        return (
            f"the broker at {access} refused the user {access.username}: the password is wrong, "
            "the account is revoked, or the broker has not reloaded since it was added"
        )
    try:
        connect_anonymously(access)
    except UserError as cause:
        return str(cause)
    return f"the broker at {access} ended the connection ({error})"


def _connect_anonymously(access: Access, plain: socket.socket) -> Answer:
    try:
        connection = access.tls.wrap_socket(plain, server_hostname=access.host) if access.tls else plain
    except ssl.SSLCertVerificationError as error:
        raise UserError(
            f"the certificate of the broker at {access} is not trusted ({error.verify_message.rstrip('.')}): "
            "it must be valid, name that host, and come from the authority in broker_ca"
        ) from None
    except OSError as error:
        if "ALERT" in (getattr(error, "reason", None) or ""):
            raise _wants_certificate(access) from None
        raise _hung_up(access, "does not speak TLS: check the port, or use mqtt://") from None
    with connection:
        certificate = connection.getpeercert() if isinstance(connection, ssl.SSLSocket) else None
        try:
            with connection.makefile("rb") as stream:
                if access.websocket_path:
                    _open_websocket(access, connection, stream)
                connection.sendall(_framed(access, ANONYMOUS_CONNECT))
                answer = stream.read(6)[2:] if access.websocket_path else stream.read(4)
        except TimeoutError:
            raise UserError(f"the broker at {access} does not answer; if it is NATS, most nodes must be up") from None
        except OSError:
            answer = b""
        if not answer.startswith(CONNACK):
            if access.tls:  # in TLS 1.3 the client's certificate is judged after its handshake is over
                raise _wants_certificate(access)
            if not answer:
                raise _hung_up(access, f"does not speak plain MQTT: {OTHER_SCHEMES}")
            raise UserError(f"{access} does not answer in plain MQTT; {OTHER_SCHEMES}")
        if accepted := answer[3:] == ACCEPTED:
            connection.sendall(_framed(access, DISCONNECT))
        return Answer(accepted, ssl.cert_time_to_seconds(str(certificate["notAfter"])) if certificate else None)


def _open_websocket(access: Access, connection: socket.socket, stream: BinaryIO) -> None:
    key = base64.b64encode(secrets.token_bytes(16)).decode()
    connection.sendall(
        f"GET {access.websocket_path} HTTP/1.1\r\nHost: {access}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: mqtt\r\n\r\n".encode()
    )
    if stream.readline(1024).split()[1:2] != [b"101"]:
        raise UserError(f"{access} opens no WebSocket at {access.websocket_path}; check the scheme, port and path")
    while stream.readline(1024).strip():
        pass


def _framed(access: Access, packet: bytes) -> bytes:
    """A short packet, in a binary frame if this is a WebSocket. A mask of zeros leaves its bytes as they are."""
    return bytes([0x82, 0x80 | len(packet), 0, 0, 0, 0]) + packet if access.websocket_path else packet


def _hung_up(access: Access, other_cause: str) -> UserError:
    return UserError(
        f"the broker at {access} hung up without a word. Either it is full, as Mosquitto is at about 1,000 clients "
        f"unless its LimitNOFILE is raised; or it {other_cause}"
    )


def _wants_certificate(access: Access) -> UserError:
    return UserError(
        f"the broker at {access} broke off TLS, as it does when a client certificate is missing, expired or "
        "from another authority; check broker_certificate and broker_key"
    )
