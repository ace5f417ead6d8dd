"""The names that clients give the broker. No id holds '@' or '.', so no two accounts can share a name."""

from pathlib import Path
from typing import Literal

from wid_stream.errors import UserError

type Role = Literal["pen", "consumer", "daemon"]


def login(role: Role, name: str) -> str:
    """Mosquitto's password file ends a name at its first colon."""
    return name.replace(":", ".") + ("" if role == "pen" else f"@{role}")


def read_secret(file: Path) -> str:
    """A password, from the file that holds it alone."""
    try:
        return file.read_text(encoding="utf-8-sig").strip("\r\n")
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot read the secret in {file}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None


DAEMON_NAME = "wid-stream"
DAEMON = login("daemon", DAEMON_NAME)
# Mosquitto allows each name one connection. So the daemon's password also opens these, for commands run beside it.
SPARES = tuple(login("daemon", f"command-{number}") for number in range(1, 33))
PROBE = "wid-stream-doctor"  # and this pen
EMBEDDED_PASSWORD = "embedded-password"  # the file in the data folder that opens the embedded broker, under any name
