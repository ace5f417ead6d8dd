from typing import Annotated

import typer

from wid_stream.cli.common import Broker, Config, Data, note, progress, say, settings_from
from wid_stream.errors import UserError

PATIENCE = 15  # seconds without an ack


def replay(
    file: Annotated[str, typer.Argument(help="An ink file.")],
    pen: Annotated[str, typer.Option(metavar="ID", help="The pen to write as.")],
    speed: Annotated[float, typer.Option(min=0, help="Times the writer's own pace; 0 sends all at once.")] = 1.0,
    broker: Broker = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Publish a file as a pen would have."""
    from wid_stream.client import replay as playing
    from wid_stream.client.pen import Pen
    from wid_stream.files import read_ink
    from wid_stream.plugins import Plugins

    settings = settings_from(data, config, broker=broker)
    strokes, (host, port) = read_ink(Plugins(), file).strokes, settings.broker_address
    with Pen(pen, host, port, prefix=settings.prefix, spool=False, on_problem=lambda it: note(it.detail)) as sender:
        playing.replay(sender, progress(list(zip(strokes, playing.delays(strokes), strict=True)), "Writing"), speed)
        while left := sender.unacknowledged:
            if not sender.flush(PATIENCE) and sender.unacknowledged == left:
                raise UserError(f"no daemon acknowledged the ink; is `wid-stream serve` running with {host}:{port}?")
    say(f"{len(strokes)} strokes stored")
