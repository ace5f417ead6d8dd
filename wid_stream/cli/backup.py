import signal
from pathlib import Path

import typer

from wid_stream.cli.common import (
    AsJson,
    Config,
    Data,
    Yes,
    begin_store,
    counted,
    note,
    open_site,
    say,
    settings_from,
    site_from,
    table,
)
from wid_stream.errors import UserError


def backup(file: Path, data: Data = None, config: Config = None) -> None:
    """Save writers, sittings and evidence to a new zip file."""
    from wid_stream.db.backup import back_up

    _unwind_on_termination()
    back_up(open_site(data, config).store, file)
    say(f"saved to {file}, which holds names and handwriting: keep it as private as the data folder")


def restore(file: Path, yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Replace the store's contents with a backup's."""
    from wid_stream.db import backup, writers

    backup.check_archive(file)
    site = site_from(data, config)
    if writers.names(begin_store(site)) and not yes:
        typer.confirm("Whatever was enrolled since this backup will be lost. Restore it?", abort=True, err=True)
    _unwind_on_termination()
    for name in backup.restore(site.store, file):
        note(f"warning: the sitting {name!r} was open when the backup was made, and is restored as closed")
    site.galleries().rebuild()
    say(f"restored {counted(len(writers.names(site.store)), 'writer')}")


def accept_loss(yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Go on with a data folder whose journal.db is lost, or whose two files are not of the same age."""
    from wid_stream.db import pairing, store

    folder = settings_from(data, config).data
    if not store.has_files(folder):
        raise UserError(f"{folder} holds no SQLite store")
    if not (loss := pairing.loss_in(folder)):
        say("nothing is lost")
        return
    if not yes:
        typer.confirm(f"{loss}. Go on for good?", abort=True, err=True)
    store.accept_loss(folder, loss)
    say("the store can be used again, and the audit log records the loss")


def move_store(yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Move the data folder's SQLite store, whole, into the PostgreSQL database that the settings name."""
    from wid_stream.db.moving import move_to_postgres

    settings = settings_from(data, config)
    if settings.database and (settings.data / "registry.db").exists() and not yes:
        typer.confirm(f"The SQLite files in {settings.data} will be deleted once copied. Go on?", abort=True, err=True)
    say(f"moved {move_to_postgres(settings)} rows")


def audit(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """Print who enrolled, erased or reviewed what."""
    from wid_stream.db.writers import audit_log
    from wid_stream.wire import iso_time

    rows = [
        (
            iso_time(each.at),
            each.actor,
            each.action,
            each.name or (each.writer_id and f"#{each.writer_id}"),
            each.detail,
        )
        for each in audit_log(open_site(data, config).store)
    ]
    table(("time", "actor", "action", "writer", "detail"), rows, as_json)


def _unwind_on_termination() -> None:
    """So that a shutdown or a time-out leaves no copy of the store behind."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
