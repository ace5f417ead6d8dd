"""Holds the Live page's feed open on a daemon, to measure what a viewer costs it.

    python benchmarks/live_page.py COMMAND...

runs COMMAND, and follows the feed of each `wid-stream serve --data DIR --http-port N` that COMMAND starts.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from wid_stream.store import tokens
from wid_stream.store.store import Store


def daemon_under(command: subprocess.Popen[bytes]) -> tuple[Path, str] | None:
    with suppress(psutil.Error):
        for child in psutil.Process(command.pid).children(recursive=True):
            if {"serve", "--data", "--http-port"} <= set(words := child.cmdline()):
                return Path(words[words.index("--data") + 1]), words[words.index("--http-port") + 1]
    return None


def follow(data: Path, port: str) -> None:
    """Until the daemon stops."""
    opener, address = build_opener(ProxyHandler({})), f"http://127.0.0.1:{port}"
    opener.open(f"{address}/health").close()
    _, secret = tokens.create(Store(data), "benchmark", "administrator")
    pens, events = set(), 0
    try:
        with opener.open(Request(f"{address}/api/pens/feed", headers={"Authorization": f"Bearer {secret}"})) as feed:
            for line in filter(bytes.strip, feed):
                pens |= {row["pen"] for row in json.loads(line.removeprefix(b"data: "))["changed"]}
                events += 1
    finally:
        print(f"the Live feed sent {events} events about {len(pens)} pens", file=sys.stderr)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    command = subprocess.Popen(sys.argv[1:])
    while command.poll() is None:
        if daemon := daemon_under(command):
            with suppress(OSError):  # it is not ready yet, or has just stopped
                follow(*daemon)
        time.sleep(0.3)
    sys.exit(command.returncode)


if __name__ == "__main__":
    main()
