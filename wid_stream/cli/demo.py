from pathlib import Path
from typing import TYPE_CHECKING

from wid_stream.cli.common import Data, describe, say
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.ink.stroke import Stroke
    from wid_stream.site import Site

ENROLLED = ("Writer A", "Writer B", "Writer C")
SPEED = 12
DEADLINE = 45  # seconds


def demo(data: Data = None) -> None:
    """See it work, with nothing set up. No data folder is touched."""
    import asyncio
    from tempfile import TemporaryDirectory

    from wid_stream.daemon.broker import free_port
    from wid_stream.lab.simulated import SimulatedWriter
    from wid_stream.settings import Settings
    from wid_stream.site import Site

    say("The writers here are simulated from the model's letter shapes. They show how it works, not how well.")
    hands = {name: SimulatedWriter(seed) for seed, name in enumerate((*ENROLLED, "a stranger"))}
    with TemporaryDirectory() as scratch:
        site = Site(Settings.model_construct(data=Path(scratch), embedded_port=free_port(), http_port=0))
        for name in ENROLLED:
            done = site.enroll(name, [hands[name].page() for _ in range(4)])
            say(f"Enrolled {name} from {done.characters} characters.")
        scripts = {f"pen-{number}": (name, hand.page(200)) for number, (name, hand) in enumerate(hands.items(), 1)}
        try:
            asyncio.run(asyncio.wait_for(_stream(site, scripts), DEADLINE))
        except TimeoutError:
            raise UserError(f"the verdicts did not all come within {DEADLINE} s") from None
    say(f"Next, try your own hand: run `{_program()} serve`, open the link that it prints, and write on the Pad.")


def _program() -> str:
    """`make demo` runs it from an environment that is not on the path."""
    import shlex
    import shutil
    import sys

    beside = Path(sys.executable).with_name("wid-stream")
    return shlex.quote(str(beside)) if beside.exists() and not shutil.which("wid-stream") else "wid-stream"


async def _stream(site: Site, scripts: dict[str, tuple[str, list[Stroke]]]) -> None:
    import asyncio

    from wid_stream.cli.serve import running
    from wid_stream.client.access import broker_nodes
    from wid_stream.client.listen import listening
    from wid_stream.client.pen import Pen
    from wid_stream.client.replay import delays, replay
    from wid_stream.wire import Topics

    def write(pen: str, strokes: list[Stroke]) -> None:
        with Pen(pen, nodes=broker_nodes(site.settings, pen), spool=False) as sender:
            replay(sender, zip(strokes, delays(strokes), strict=True), SPEED)
            sender.flush(DEADLINE / 2)

    async with running(site), listening(broker := broker_nodes(site.settings)[0], Topics()) as heard:
        say(f"Broker and daemon are up at {broker}. {len(scripts)} pens write at {SPEED} times a person's pace.")
        writing = asyncio.gather(*(asyncio.to_thread(write, pen, strokes) for pen, (_, strokes) in scripts.items()))
        unfinished = set(scripts)
        async for topic, body in heard:
            pen, _ = Topics().split(topic)
            say(f"  {pen}, held by {scripts[pen][0]:10}  ->  {describe(body)}")
            if body.get("final"):
                unfinished.discard(pen)
            if not unfinished:
                break
        await writing
