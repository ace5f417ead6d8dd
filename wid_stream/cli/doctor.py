from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from wid_stream.cli.common import AsJson, Broker, Config, Data, say, say_json, site_from
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.admin.doctor.finding import Finding


def doctor(as_json: AsJson = False, broker: Broker = None, data: Data = None, config: Config = None) -> None:
    """Check settings, store, models, daemon and broker, and say what to mend. It is safe beside a running daemon."""
    failed = False
    for check, (state, detail) in _findings(broker, data, config):
        failed |= state == "fault"
        if as_json:
            say_json({"check": check, "state": state, "detail": detail})
        else:
            say(f"{state.upper() if state == 'fault' else state:8}{check}: {detail}")
    raise typer.Exit(int(failed))


def _findings(broker: str | None, data: Path | None, config: Path | None) -> Iterator[tuple[str, Finding]]:
    from wid_stream.admin.doctor.broker import check_broker, check_broker_files
    from wid_stream.admin.doctor.daemon import check_daemon, check_sittings
    from wid_stream.admin.doctor.finding import fault
    from wid_stream.admin.doctor.local import check_models, check_settings, check_store
    from wid_stream.db.database import DATABASE_ERRORS, cause_of

    try:
        site = site_from(data, config, broker=broker)
    except UserError as error:
        yield "settings", fault(str(error))
        return
    checks = {
        "settings": check_settings,
        "store": check_store,
        "models": check_models,
        "daemon": check_daemon,
        "sittings": check_sittings,
        "broker's files": check_broker_files,
        "broker": check_broker,
    }
    told = set()
    for name, check in checks.items():
        try:
            yield from ((name, finding) for finding in check(site))
        except (UserError, OSError, *DATABASE_ERRORS) as error:
            if (cause := cause_of(error)) not in told:  # one fault may stop several checks
                told.add(cause)
                yield name, fault(cause)
