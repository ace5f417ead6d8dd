from typing import Annotated

import typer

from wid_stream.cli.common import Broker, Config, Data, counted, note, progress, say, settings_from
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
    from wid_stream.client.access import broker_nodes
    from wid_stream.client.pen import Pen
    from wid_stream.plugin.ink_files import read_ink

    settings = settings_from(data, config, broker=broker)
    strokes, nodes = read_ink(file).strokes, broker_nodes(settings, pen)
    with Pen(pen, nodes=nodes, prefix=settings.prefix, spool=False, on_problem=lambda it: note(it.detail)) as sender:
        if not sender.wait_until_connected(PATIENCE * len(nodes)):
            hint = "" if settings.broker else "; is `wid-stream serve` running?"
            raise UserError(f"nothing was sent, since there is no connection to the broker{hint}")
        playing.replay(sender, progress(list(zip(strokes, playing.delays(strokes), strict=True)), "Writing"), speed)
        while left := sender.unacknowledged:
            if not sender.flush(PATIENCE) and sender.unacknowledged == left:
                hint = f", and may {nodes[0].username} write as {pen}" if nodes[0].username else ""
                raise UserError(f"no daemon acknowledged the ink; is `wid-stream serve` running with {nodes[0]}{hint}?")
    say(f"{counted(len(strokes), 'stroke')} stored")
