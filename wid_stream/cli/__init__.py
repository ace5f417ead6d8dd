"""The `wid-stream` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys

import typer

from wid_stream.cli import (
    accounts,
    adapt,
    backup,
    bridge,
    broker_config,
    calibrate,
    compare,
    convert,
    demo,
    doctor,
    enroll,
    evaluate,
    groups,
    hall,
    identify,
    inspect,
    pens,
    plugins,
    replay,
    samples,
    search,
    serve,
    sitting,
    tokens,
    train,
    watch,
    writers,
)
from wid_stream.cli.common import group
from wid_stream.errors import UserError

app = group("Tells who is writing with a digital pen, live, from any text.")
for command in (
    demo.demo,
    samples.samples,
    serve.serve,
    broker_config.broker_config,
    doctor.doctor,
    enroll.enroll,
    identify.identify,
    compare.compare,
    search.search,
    inspect.inspect,
    convert.convert,
    replay.replay,
    watch.watch,
    calibrate.calibrate,
    adapt.adapt,
    evaluate.evaluate,
    plugins.plugins,
    backup.backup,
    backup.restore,
    backup.accept_loss,
    backup.move_store,
    backup.audit,
    train.train,
):
    app.command()(command)
for name, family in (
    ("writers", writers),
    ("groups", groups),
    ("pens", pens),
    ("hall", hall),
    ("sitting", sitting),
    ("tokens", tokens),
    ("accounts", accounts),
    ("bridge", bridge),
):
    app.add_typer(family.app, name=name)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash a terminal that cannot show it
    os.umask(0o077)  # whatever is written holds handwriting or names
    try:
        app()
    except (UserError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        typer.echo(f"error: {cause}", err=True)
        sys.exit(1)
    except Exception as error:
        from wid_stream.db.database import DATABASE_ERRORS, cause_of

        if isinstance(error, DATABASE_ERRORS):
            typer.echo(f"error: the store cannot be used: {cause_of(error)}", err=True)
            sys.exit(1)
        raise
