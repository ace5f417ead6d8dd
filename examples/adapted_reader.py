"""A consumer of routed ink, which reads each route with a recognizer adapted to its writer.

    python examples/adapted_reader.py PAGES [--broker mqtt://HOST:PORT] [--config FILE]

PAGES holds a folder for each route. In it are the writer's ink files, each beside a .txt file of the
same name that says what it reads. One JSON line is printed for each turn, when the turn is over.
FILE holds the settings for a secured broker, with a consumer's account: see docs/security.md.
It needs the `train` extra.
"""

import argparse
import asyncio
import hashlib
import json
import sys
from collections import defaultdict
from pathlib import Path

import aiomqtt
from writer_recognizer import SITE, Page, adapt, read

from wid_stream import UserError, broker_nodes, load_settings, read_ink


async def consume(adaptations, access, prefix):
    turns = defaultdict(dict)  # by (pen, session): each stroke's turn, route and ink, by number
    # With a fixed id and a lasting session, the broker keeps what comes while this is not running.
    # On NATS any client that guessed the id could wipe that.
    identifier = "adapted-reader-" + hashlib.sha256(f"{access.password}".encode()).hexdigest()[:16]
    async with aiomqtt.Client(**access.options, identifier=identifier, clean_session=False) as client:
        await client.subscribe(f"{prefix}/routes/+/+", qos=1)
        print(json.dumps({"routes": sorted(adaptations)}), flush=True)
        async for message in client.messages:
            body, route = json.loads(message.payload), message.topic.value.split("/")[-2]
            held = turns[body["pen"], body["session"]]
            # Later ink for a stroke replaces earlier, which takes care of repeats and of corrections.
            for each in body.get("ink", ()):
                held[each["seq"]] = body["turn"], route, {"x": each["x"], "y": each["y"]}
            if body["kind"] == "end":
                by_turn = defaultdict(list)
                for _, (turn, route, stroke) in sorted(turns.pop((body["pen"], body["session"])).items()):
                    by_turn[turn, route].append(stroke)
                for (turn, route), ink in by_turn.items():
                    text = read(SITE.read(ink), adaptations.get(route))
                    print(json.dumps({"pen": body["pen"], "turn": turn, "route": route, "text": text}), flush=True)


def transcribed(folder):
    inks = [
        path for path in sorted(folder.glob("[!.]*.*")) if path.with_suffix(".txt").exists() and path.suffix != ".txt"
    ]
    if not inks:
        raise UserError(f"{folder}: no ink file here has a .txt file beside it")
    return [
        Page(str(path), SITE.read(read_ink(path)), path.with_suffix(".txt").read_text("utf-8-sig")) for path in inks
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--broker")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    try:
        settings = load_settings(args.config, broker=args.broker)
        access = broker_nodes(settings)[0].beside_daemon()
        adapted = {folder.name: adapt(transcribed(folder)) for folder in args.pages.iterdir() if folder.is_dir()}
    except UserError as error:
        sys.exit(f"error: {error}")
    try:
        asyncio.run(consume(adapted, access, settings.prefix))
    except aiomqtt.MqttError as error:
        sys.exit(f"error: the broker at {access}: {error}")
