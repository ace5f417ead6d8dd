import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import AsJson, Config, Data, group, note, open_site, say, table
from wid_stream.errors import UserError
from wid_stream.logins import DAEMON_NAME, Role, login

if TYPE_CHECKING:
    from wid_stream.site import Site

app = group("Give and take away access to the broker. For pens, see `pens add` and `pens revoke`.")
PasswordFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the password alone to a new, private file.")
]
Renew = Annotated[bool, typer.Option("--renew", help="Replace the password of an account that exists.")]
HOW_TO_RELOAD = {
    "mosquitto": "`systemctl reload mosquitto`",
    "nats": "copy accounts.conf to every node, and there `systemctl reload nats-server`",
}


@app.command()
def add(
    consumer: str,
    password_file: PasswordFile = None,
    renew: Renew = False,
    as_json: AsJson = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Give one program an account that reads verdicts, text, alerts and routed ink."""
    add_accounts(open_site(data, config), "consumer", [consumer], renew, as_json, password_file)


@app.command()
def revoke(consumer: str, data: Data = None, config: Config = None) -> None:
    """End a consumer's account."""
    revoke_accounts(open_site(data, config), "consumer", [consumer])


@app.command("renew-daemon")
def renew_daemon(password_file: PasswordFile = None, data: Data = None, config: Config = None) -> None:
    """Replace the daemon's password. Put the new one in its broker_password_file, and restart it."""
    add_accounts(open_site(data, config), "daemon", [DAEMON_NAME], True, False, password_file)


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List every account, the pens' too."""
    from wid_stream.admin import accounts
    from wid_stream.wire import iso_time

    rows = [
        (each.role, each.name, each.login, iso_time(each.created_at), each.revoked_at and iso_time(each.revoked_at))
        for each in accounts.listing(open_site(data, config).store)
    ]
    table(("role", "name", "user", "created", "revoked"), rows, as_json)


def add_accounts(
    site: Site,
    role: Role,
    names: Sequence[str],
    renew: bool,
    as_json: bool,
    password_file: Path | None,
    sheet: Path | None = None,
) -> None:
    """Make accounts, show or save their passwords, and bring them into force at the broker."""
    from wid_stream.admin.brokers.folder import BrokerFolder

    if password_file and (len(names) > 1 or sheet):
        raise typer.BadParameter("--password-file holds one password; for several, use --to alone")
    BrokerFolder(site.settings, site.store).plan()  # another store's folder is refused before anything is made
    made = make_accounts(site, role, names, renew, as_json, password_file, sheet)
    if target := made and (password_file or sheet):
        whose = f"the user {login(role, made[0])}" if len(made) == 1 else f"{len(made)} {role}s"
        say(f"{target} holds the only copy of the password for {whose}")
    elif made:
        note("Passwords are shown only once.")
    _tell_broker(site)
    if len(made) < len(names):
        kept = f"{len(names) - len(made)} of {len(names)} had an account already, and keep their password"
        if not made:
            raise UserError(f"{kept}; --renew replaces it")
        note(kept)


def make_accounts(
    site: Site,
    role: Role,
    names: Sequence[str],
    renew: bool = False,
    as_json: bool = False,
    password_file: Path | None = None,
    sheet: Path | None = None,
) -> list[str]:
    """Make accounts, and print their passwords or write them to a new file. Returns the names that got one."""
    from wid_stream.admin import accounts
    from wid_stream.tables import spreadsheet_csv

    def hand_over(passwords: dict[str, str]) -> None:
        header, rows = (role, "user", "password"), [(name, login(role, name), it) for name, it in passwords.items()]
        if not (target := password_file or sheet):
            table(header, rows, as_json)
            return
        try:
            descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise UserError(f"{target} exists already; name a new file") from None
        undo.callback(target.unlink)
        with os.fdopen(descriptor, "wb") as file:
            file.write(spreadsheet_csv(header, rows) if sheet else f"{rows[0][2]}\n".encode())
            file.flush()
            os.fsync(descriptor)

    with ExitStack() as undo:
        made = accounts.add(site.store, role, names, hand_over, renew)
        undo.pop_all()
    return made


def revoke_accounts(site: Site, role: Role, names: Sequence[str]) -> None:
    """End accounts, and bring that into force at the broker."""
    from wid_stream.admin import accounts

    accounts.revoke(site.store, role, names)
    _tell_broker(site)
    say(f"revoked {names[0] if len(names) == 1 else f'{len(names)} {role}s'}")


def _tell_broker(site: Site) -> None:
    from wid_stream.admin.brokers.folder import BrokerFolder

    folder = BrokerFolder(site.settings, site.store)
    if not (plan := folder.plan()):
        note(f"warning: NOT IN FORCE: no broker is set up in {folder.path}; run `wid-stream broker-config`")
        return
    folder.update(plan)
    if not folder.reload():
        note(f"warning: NOT IN FORCE until the broker reloads: {HOW_TO_RELOAD[plan.kind]}, or set broker_reload")
