"""The checks of the broker: its files, and then each node."""

import time
from collections.abc import Iterator
from dataclasses import replace

import aiomqtt

from wid_stream.admin import accounts
from wid_stream.admin.brokers.folder import BrokerFolder
from wid_stream.admin.brokers.nats_release import REQUIREMENT, installed_release, is_mended
from wid_stream.admin.brokers.rights import versioned_login
from wid_stream.admin.doctor.finding import Finding, fault, ok, warning
from wid_stream.admin.doctor.round_trip import round_trip
from wid_stream.admin.doctor.window import check_window
from wid_stream.client.access import Access, broker_nodes
from wid_stream.client.listen import listening, run_client
from wid_stream.client.trouble import connect_anonymously, explain
from wid_stream.daemon.link import LinkError
from wid_stream.db.store import absence
from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.logins import DAEMON
from wid_stream.settings import Settings
from wid_stream.site import Site
from wid_stream.wire import Topics

SOON, DAY = 14, 86_400


def check_broker_files(site: Site) -> Iterator[Finding]:
    """Whether the files that `broker-config` wrote still fit the settings and the accounts."""
    settings = site.settings
    if not (settings.broker and not absence(settings)):
        return
    folder = BrokerFolder(settings, site.store)
    if not (plan := folder.plan()):
        return
    if plan.kind == "nats":
        yield _nats_release()
    if (plan.prefix, plan.partitions) != (settings.prefix, settings.partitions):
        yield fault("they were written for another prefix or partitions; run `wid-stream broker-config` again")
    elif not folder.is_current(plan):
        yield fault(f"{folder.path} does not hold the store's accounts; run `wid-stream broker-config` again")
    else:
        yield ok(f"{folder.path} holds the store's accounts")


def check_broker(site: Site) -> Iterator[Finding]:
    """Whether each node answers, keeps strangers out, and carries ink to the daemon."""
    for node in broker_nodes(site.settings):
        try:
            yield from _check_node(site, node)
        except UserError as error:
            yield fault(str(error))
        except (aiomqtt.MqttError, LinkError) as error:
            yield fault(explain(node, error))


def _nats_release() -> Finding:
    if not (release := installed_release()):
        return warning(f"this machine has no nats-server, so its release is not checked; {REQUIREMENT}")
    found = f"this machine's nats-server is {'.'.join(map(str, release))}"
    return ok(found) if is_mended(release) else fault(f"{found}; {REQUIREMENT}")


def _check_node(site: Site, node: Access) -> Iterator[Finding]:
    settings = site.settings
    try:
        admitted, expiry = connect_anonymously(node)
    except UserError:
        if settings.broker:
            raise
        yield warning("no daemon runs, so neither does its broker")
        return
    if not settings.broker and not run_client(_may_read(settings, node)):
        raise UserError(f"the broker at {node} does not know the password in {settings.data}; it is another daemon's")
    if expiry and (days := (expiry - time.time()) / DAY) < SOON:
        yield warning(f"the certificate of {node} runs out in {days:.0f} days; renew it")
    yield _anonymous(settings, node) if admitted else ok(f"{node} refuses clients with no account")
    if node.username not in (None, DAEMON):
        yield warning(f"no round trip: logging in as {node.username}, which is not {DAEMON}, might throw a daemon off")
        return
    yield from run_client(round_trip(settings, node))
    if settings.broker:
        yield run_client(check_window(node, Topics(settings.prefix)))
    if settings.broker and node.username and not absence(settings):
        if run_client(_admits(replace(node, username=versioned_login(accounts.in_force(site.store))))):
            yield ok(f"{node} has loaded the present accounts")
        else:
            yield fault(f"{node} has older accounts, so a revoked one may work; give it the present files, and reload")


def _anonymous(settings: Settings, node: Access) -> Finding:
    if not settings.broker and not run_client(_may_read(settings, replace(node, username=None, password=None))):
        return ok(f"the embedded broker is at {node}, and shows names and ink only to those with its password")
    text = f"anyone who reaches {node} may read and write as any pen; `wid-stream broker-config` closes it"
    return warning(text) if is_loopback(node.host) and not settings.broker_user else fault(text)


async def _may_read(settings: Settings, access: Access) -> bool:
    try:
        async with listening(access, Topics(settings.prefix)):
            return True
    except UserError:
        return False


async def _admits(access: Access) -> bool:
    try:
        async with aiomqtt.Client(**access.options):
            return True
    except aiomqtt.MqttCodeError:
        return False
