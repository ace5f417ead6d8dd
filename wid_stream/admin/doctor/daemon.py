"""The checks of the daemon's work: what it reports of itself at /ready, and of the seats that it watches."""

import http.client
import ssl
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

import msgspec

from wid_stream.admin.doctor.finding import Finding, fault, ok, warning
from wid_stream.console.address import ADDRESS_FILE
from wid_stream.daemon.status import Health, other_workers
from wid_stream.db import sittings
from wid_stream.db.snapshots import read_watch_summaries
from wid_stream.db.store import absence
from wid_stream.site import Site

PATIENCE = 10  # seconds


def check_daemon(site: Site) -> Iterator[Finding]:
    """What the data folder's daemon reports or, with PostgreSQL, what every worker does."""
    if site.settings.database and not absence(site.settings):
        for worker in other_workers(site.store.journal, "", time.time()):
            yield from _findings(worker.health)
    elif (file := site.settings.data / ADDRESS_FILE).exists():
        address = file.read_text()
        try:
            yield from _findings(_ask(address))
        except ConnectionRefusedError:
            yield warning(f"the daemon at {address} ended without a clean stop; see why in its log")
        except (OSError, http.client.HTTPException, msgspec.DecodeError) as error:
            yield fault(f"the daemon gives no report at {address}/ready ({error}); see its log")


def check_sittings(site: Site) -> Iterator[Finding]:
    """Whether any seat in an open sitting has ink that is not being judged."""
    if absence(site.settings):
        return
    with site.store.registry.reading() as connection:
        open_ones = [each for each in sittings.listing(connection) if each.state == "open"]
        seats = {each.name: sittings.seats(connection, each.id) for each in open_ones}
    for name, watches in seats.items():
        summaries = read_watch_summaries(site.store.journal, watches)
        for problem, count in Counter(each.problem for each in summaries.values() if each.problem).items():
            yield fault(f"in {name!r}, {count} of {len(watches)} seats are not being judged: {problem}")


def _ask(address: str) -> Health:
    # The certificate is for the console's public name, and this request neither holds nor earns a secret.
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    url = urlsplit(address)
    connection = (
        http.client.HTTPSConnection(url.netloc, timeout=PATIENCE, context=unchecked)
        if url.scheme == "https"
        else http.client.HTTPConnection(url.netloc, timeout=PATIENCE)
    )
    with closing(connection):
        connection.request("GET", "/ready")
        return msgspec.json.decode(connection.getresponse().read(), type=Health)


def _findings(health: Health) -> Iterator[Finding]:
    if not health.alive:
        yield fault(f"{health.worker} is stuck; restart it")
    elif not health.ready:
        yield fault(f"{health.worker} takes no ink: {health.trouble}")
    else:
        yield ok(f"{health.worker} is ready")
    for text in health.warnings:
        yield fault(f"{health.worker}: {text}")
    for drift in health.drift:
        which = " (see the console's Live page)" if drift.cause == "pen_capture" else ""
        yield warning(f"{health.worker}: {drift.seen}{which}: {drift.advice}")
