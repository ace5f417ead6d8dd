"""The checks that need no broker: settings, store and models."""

import os
import shutil
import stat
from collections.abc import Iterator

from wid_stream.admin.doctor.finding import Finding, fault, ok, warning
from wid_stream.client.access import broker_nodes
from wid_stream.console.address import check_exposure
from wid_stream.db import tokens
from wid_stream.db.store import absence
from wid_stream.engine.analysis import read_whole
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.settings import CREDENTIALS
from wid_stream.site import Site
from wid_stream.writers import adapted

LITTLE_ROOM = 2**30


def check_settings(site: Site) -> Iterator[Finding]:
    """Whether the secrets that the settings name load, and are private."""
    for file in filter(None, (getattr(site.settings, name) for name in CREDENTIALS)):
        if os.name == "posix" and file.exists() and file.stat().st_mode & stat.S_IROTH:
            yield fault(f"others can read the secret in {file}; run: chmod o= {file}")
    check_exposure(site.settings)
    broker_nodes(site.settings)
    yield ok("they load, and so do the keys and passwords that they name")


def check_store(site: Site) -> Iterator[Finding]:
    """Whether both databases open and are undamaged, and have room to grow."""
    folder = site.settings.data
    if absent := absence(site.settings):
        yield warning(f"{absent} yet; `wid-stream serve` makes one, or else check --data")
        return
    for database in (site.store.registry, site.store.journal):
        if database.is_damaged():
            yield fault(f"the {database.part} is damaged; move {folder} aside, and `wid-stream restore` a backup")
            return
    owner = folder.stat().st_uid
    for file in sorted({*folder.glob("*.db*"), *folder.glob("*.lock")}):
        if owner and file.exists() and file.stat().st_uid != owner:
            yield fault(f"{file} is another user's, so the daemon cannot use it; run: chown {owner} {file}")
    for token in tokens.listing(site.store):
        if token.label == "first start" and not token.revoked_at:  # as schema 0002 labelled the link that it printed
            yield warning(f"the first start's link still works, and may be in a log; revoke the token {token.id}")
    if (free := shutil.disk_usage(folder).free) < LITTLE_ROOM:
        yield warning(f"only {free >> 20} MB are free at {folder}; on a full disk, acks stop")
    yield ok(f"sound, at revision {site.store.revision()}")


def check_models(site: Site) -> Iterator[Finding]:
    """Whether the models run, and anyone can be named."""
    toolkit = site.installed_toolkit()
    list(read_whole(toolkit, [[stroke.drawn() for stroke in SimulatedWriter(0).page(40)]]))
    yield ok(f"{toolkit.name} reads a simulated line")
    if absence(site.settings):
        return
    if caveat := site.galleries().caveat():
        yield warning(caveat)
    if site.toolkit().adaptation:
        yield ok("they are adapted to this site's ink")
    elif adapted.is_outdated(site):
        yield warning("the site's adaptation was made from other models, and is not used; run `wid-stream adapt`")
