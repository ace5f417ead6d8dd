"""The thread that keeps a paho client connected, and does its reading and writing."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import paho.mqtt.client as paho

SHORTEST_PAUSE, LONGEST_PAUSE = 1, 5  # seconds between two tries to connect
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # neither needs a descriptor of its own


class NetworkThread(threading.Thread):
    """What paho's `loop_start` would start, but for any number of clients in a process.

    paho waits with `select`, which fails on a descriptor above 1023. `on_failure` hears of each failed try to connect.
    """

    def __init__(self, client: paho.Client, on_failure: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._client, self._on_failure, self._stopping = client, on_failure, threading.Event()
        self._pause = SHORTEST_PAUSE
        self._wakes, self._woken = socket.socketpair()
        self._wakes.setblocking(False)
        client.on_socket_register_write = self._wake

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._client.reconnect()
            except OSError, paho.WebsocketConnectionError:
                self._on_failure()
            else:
                while (connection := self._client.socket()) and not self._stopping.is_set():
                    self._exchange(connection)
            self._stopping.wait(self._pause)
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
        self._client.disconnect()
        self._client.loop_write()

    def stop(self) -> None:
        """Disconnect, and wait for the thread to end."""
        self._stopping.set()
        self._wake()
        self.join()
        self._wakes.close()
        self._woken.close()

    def _exchange(self, connection: Any) -> None:
        client = self._client
        decrypted = hasattr(connection, "pending") and connection.pending()  # which the system knows nothing of
        with _Selector() as selector:
            selector.register(self._woken, selectors.EVENT_READ)
            selector.register(connection, selectors.EVENT_READ | (selectors.EVENT_WRITE if client.want_write() else 0))
            if any(key.fileobj is self._woken for key, _ in selector.select(0 if decrypted else 1)):
                self._woken.recv(4096)
        client.loop_read()
        client.loop_write()
        client.loop_misc()
        if client.is_connected():
            self._pause = SHORTEST_PAUSE

    def _wake(self, *_: object) -> None:
        with suppress(OSError):  # it is full, and so will wake the thread anyway; or it is closed
            self._wakes.send(b".")
