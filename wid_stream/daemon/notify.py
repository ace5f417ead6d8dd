"""Tells systemd how the daemon is doing, as sd_notify(3) describes. Elsewhere it does nothing."""

import os
import socket
import time
from contextlib import suppress


class Supervisor:
    """The line to systemd."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._interval = int(os.environ.get("WATCHDOG_USEC", 0)) / 4e6
        self._due = 0.0

    def tell(self, state: str) -> None:
        """Send one assignment, such as READY=1."""
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender, suppress(OSError):
                sender.sendto(state.encode(), self._address)

    def still_alive(self) -> None:
        """Feed the watchdog, if it is due."""
        if self._interval and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval
            self.tell("WATCHDOG=1")
