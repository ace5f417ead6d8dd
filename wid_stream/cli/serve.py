from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import Broker, Config, Data, MatcherName, RecognizerName, say, site_from
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.daemon.service import Service
    from wid_stream.site import Site


def serve(
    broker: Broker = None,
    http_port: Annotated[int | None, typer.Option(metavar="N", help="The console's port. [default: 8470]")] = None,
    embedded_port: Annotated[
        int | None, typer.Option(metavar="N", help="The embedded broker's. [default: 1883]")
    ] = None,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Run the daemon and its console. Without --broker, it starts its own on loopback."""
    import asyncio
    import gc
    import signal

    import uvloop

    from wid_stream.logs import start_logging

    flags = {"broker": broker, "http_port": http_port, "embedded_port": embedded_port}
    site = site_from(data, config, matcher=matcher, recognizer=recognizer, **flags)
    site.installed_toolkit()  # a mistyped matcher is refused before a store is made
    start_logging(site.settings.log_format == "json", _worker_name(site.settings.http_port))

    async def until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with running(site, lambda port: _announce(site, port)):
            gc.freeze()  # so that collections need not walk the libraries again and again
            gc.set_threshold(5000, 2, 200)  # short pauses, and seldom one that walks every session
            await stop.wait()

    uvloop.run(until_signalled())  # a web pen's stroke costs a sixth less than on asyncio's own loop


def _worker_name(http_port: int) -> str:
    """The same at every start, and different for each worker."""
    import re
    import socket

    return re.sub("[^A-Za-z0-9]", "-", f"{socket.gethostname()}-{http_port}")


def _announce(site: Site, port: int) -> None:
    import logging

    from wid_stream.console.address import link
    from wid_stream.db import tokens

    if secret := tokens.first(site.store):
        address = link(site.settings, secret, port)
        say(f"Open the console as its administrator. This link works once, within an hour: {address}")
    else:
        address = link(site.settings, port=port)
        logging.getLogger(__name__).info(
            "the console is at %s; `wid-stream tokens create` makes a link to sign in", address
        )


@asynccontextmanager
async def running(site: Site, on_serving: Callable[[int], None] = lambda port: None) -> AsyncIterator[Service]:
    """The daemon, its HTTP server and, if need be, its broker. If one of them fails, so does the block."""
    import asyncio

    from wid_stream.console.address import advertised, listen
    from wid_stream.console.server import serve_http
    from wid_stream.daemon.broker import embedded_broker
    from wid_stream.daemon.service import Service

    async def outlive(broker: asyncio.subprocess.Process) -> None:
        raise UserError(f"the embedded broker stopped, with status {await broker.wait()}")

    async with AsyncExitStack() as stack:
        stack.enter_context(site.store.serving())
        listener = stack.enter_context(listen(site.settings))
        stack.enter_context(advertised(site.settings, listener))
        broker = None if site.settings.broker else await stack.enter_async_context(embedded_broker(site.settings))
        service = Service(site, _worker_name(listener.getsockname()[1]))
        try:
            async with asyncio.TaskGroup() as group:
                work = [service.run(), serve_http(listener, service), *([outlive(broker)] if broker else [])]
                tasks = [group.create_task(each) for each in work]
                on_serving(listener.getsockname()[1])
                yield service
                for task in tasks:
                    task.cancel()
        except* UserError as errors:
            raise errors.exceptions[0] from None
