from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Broker, Config, Data, describe, note, say, say_json, settings_from
from wid_stream.errors import UserError
from wid_stream.logins import PROBE


def watch(
    pen: Annotated[str | None, typer.Option(metavar="ID", help="Only this pen.")] = None,
    as_json: AsJson = False,
    broker: Broker = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Print verdicts, alerts and errors as they come."""
    import asyncio
    from contextlib import suppress
    from itertools import cycle

    import aiomqtt

    from wid_stream.client.access import broker_nodes
    from wid_stream.client.listen import listening, run_client
    from wid_stream.client.trouble import explain
    from wid_stream.wire import Topics, topic_id

    settings = settings_from(data, config, broker=broker)
    topics, nodes = Topics(settings.prefix), broker_nodes(settings)

    def show(source: str, body: dict[str, object]) -> None:
        if as_json:
            say_json({"pen": source} | body)
        else:
            with suppress(KeyError, TypeError, ValueError):  # anyone may publish on an open broker
                say(f"{source}: {describe(body)}")

    async def keep_listening() -> None:
        reached, failures = False, 0
        for node in cycle(nodes):
            try:
                async with listening(node, topics, topic_id(pen) if pen else "+") as heard:
                    reached, failures = True, 0
                    note(f"listening at {node}")
                    async for topic, body in heard:
                        source = str(body.get("pen") or topics.split(topic)[0])
                        if pen in (None, source) and not source.startswith(PROBE):
                            show(source, body)
            except aiomqtt.MqttError as error:
                failures += 1
                if not reached and failures == len(nodes):
                    hint = "" if settings.broker else " `wid-stream serve` starts one."
                    raise UserError(explain(node, error) + hint) from None
                if reached and failures == len(nodes) + 1:
                    note(f"warning: {explain(node, error)}")
                await asyncio.sleep(1 if reached else 0)

    with suppress(KeyboardInterrupt):
        run_client(keep_listening())
