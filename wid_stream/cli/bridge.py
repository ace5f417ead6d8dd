import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import Broker, Config, Data, group, note, settings_from
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.client.pen import Pen
    from wid_stream.settings import Settings

app = group("Send a real pen's ink to the daemon. What is not acknowledged is kept on disk, and sent next time.")
PenId = Annotated[str, typer.Option(metavar="ID", help="The pen to write as.")]
PATIENCE = 15  # seconds to wait for the last ack


@app.command()
def stdin(pen: PenId, broker: Broker = None, data: Data = None, config: Config = None) -> None:
    """Read pen events as JSON lines, such as {"event": "down", "x": 1, "y": 2}."""
    from wid_stream.client.lines import follow_lines

    with _sending(pen, settings_from(data, config, broker=broker)) as sender:
        follow_lines(sys.stdin.buffer, sender, lambda text: note(f"warning: {text}"))


@app.command()
def evdev(
    device: Annotated[Path, typer.Argument(help="The tablet's stylus, under /dev/input.")],
    pen: PenId,
    broker: Broker = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Read a Wacom or other Linux tablet."""
    from wid_stream.client.tablet import follow_tablet, is_stylus

    try:
        from evdev import InputDevice
    except ImportError:
        raise UserError('this needs python-evdev; in the source folder, run: pip install ".[evdev]"') from None
    try:
        tablet = InputDevice(device)
    except OSError as error:
        raise UserError(f"{device} is not an input device that you may read: {error.strerror}") from None
    if not is_stylus(tablet):
        raise UserError(f"{device} ({tablet.name}) reports no pen; choose the tablet's stylus")
    with _sending(pen, settings_from(data, config, broker=broker)) as sender:
        follow_tablet(tablet, sender)


@contextmanager
def _sending(pen: str, settings: Settings) -> Iterator[Pen]:
    from wid_stream.client.access import broker_nodes
    from wid_stream.client.pen import Pen

    nodes = broker_nodes(settings, pen)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Pen(pen, nodes=nodes, prefix=settings.prefix, on_problem=lambda it: note(it.detail)) as sender:
        try:
            with suppress(KeyboardInterrupt):
                yield sender
        finally:
            sender.end()
            if not sender.flush(PATIENCE):
                note(f"warning: {sender.unacknowledged} messages are not acknowledged, and are kept for the next run")
