from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.accounts import make_accounts
from wid_stream.cli.common import Config, Data, begin_store, note, say, site_from
from wid_stream.errors import UserError
from wid_stream.logins import DAEMON, DAEMON_NAME


class Program(StrEnum):
    """The brokers that can be set up."""

    mosquitto = "mosquitto"
    nats = "nats"


def broker_config(
    program: Annotated[Program, typer.Argument(help="Mosquitto for one server, NATS for a fleet.")],
    certificate: Annotated[Path | None, typer.Option(metavar="FILE", help="The broker's, with its chain.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's key.")] = None,
    client_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also demand of every client a certificate from this authority.")
    ] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="IP", help="[default: every address, unless the broker's is loopback]")
    ] = None,
    route_port: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, max=65535, help="Between NATS nodes. [default: 6222]")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the broker keeps its queues. [default: /var/lib/PROGRAM]")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="The broker's, to let it read the files.")] = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Write a safe configuration for the broker that the settings name, and make the daemon's account."""
    from wid_stream.admin.accounts import in_force
    from wid_stream.admin.brokers.folder import BrokerFolder
    from wid_stream.admin.brokers.nats_release import REQUIREMENT
    from wid_stream.admin.brokers.plan import Kind, Plan, nodes_of, one_line, tls_of

    site = site_from(data, config)
    settings = site.settings
    kind: Kind = "nats" if program is Program.nats else "mosquitto"
    tls = tls_of(certificate, key, client_ca, settings.broker_ca)
    nodes = nodes_of(settings, kind, tls, listen, route_port or ())
    queues = one_line(state or Path("/var/lib", kind))
    folder = BrokerFolder(settings, begin_store(site))
    folder.prepare(group)
    password_file = settings.broker_password_file or settings.data / "broker-password"
    if password_file.exists() and not any(each.role == "daemon" for each in in_force(site.store)):
        raise UserError(f"{password_file} holds a password that this store does not know; move it away, for a new one")
    if make_accounts(site, "daemon", [DAEMON_NAME], password_file=password_file):
        note(f"The daemon's password is in {password_file}.")
    for file in folder.set_up(Plan(kind, site.store.id, settings.prefix, settings.partitions, nodes, queues, tls)):
        say(str(file))
    if settings.broker_user != DAEMON or not settings.broker_password_file:
        note(f'Add to the settings: broker_user = "{DAEMON}" and broker_password_file = "{password_file.absolute()}"')
    if client_ca and not settings.broker_certificate:
        note("The daemon needs a certificate too: set broker_certificate and broker_key.")
    if kind == "nats":
        note(f"Mind that {REQUIREMENT}.")
    else:
        note("For more than 1,000 pens, raise Mosquitto's limit on open files: see systemd/mosquitto-limits.conf.")
    note(f"Start or restart {'each node with its' if len(nodes) > 1 else 'the broker with that'} file.")
    note("Then `wid-stream doctor` checks it, and `wid-stream pens add` lets pens in.")
