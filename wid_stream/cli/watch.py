from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Broker, Config, Data, describe, note, say, say_json, settings_from
from wid_stream.errors import UserError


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

    import aiomqtt

    from wid_stream.client.listen import listening
    from wid_stream.wire import Topics, topic_id

    settings = settings_from(data, config, broker=broker)
    topics, (host, port) = Topics(settings.prefix), settings.broker_address

    def show(source: str, body: dict[str, object]) -> None:
        if as_json:
            say_json({"pen": source} | body)
        else:
            with suppress(KeyError, TypeError, ValueError):  # anyone may publish on an open broker
                say(f"{source}: {describe(body)}")

    async def keep_listening() -> None:
        reached = False
        while True:
            try:
                async with listening(host, port, topics, topic_id(pen) if pen else "+") as heard:
                    reached = True
                    note(f"listening at {host}:{port}")
                    async for topic, body in heard:
                        source = str(body.get("pen") or topics.split(topic)[0])
                        if pen in (None, source):
                            show(source, body)
            except aiomqtt.MqttError as error:
                if not reached:
                    raise UserError(f"no broker at {host}:{port} ({error}); is `wid-stream serve` running?") from None
                await asyncio.sleep(1)

    with suppress(KeyboardInterrupt):
        asyncio.run(keep_listening())
