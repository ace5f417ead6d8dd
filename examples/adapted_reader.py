"""A consumer of routed ink, which reads each route with a recognizer adapted to its writer.

    python examples/adapted_reader.py PAGES [--broker mqtt://HOST:PORT] [--config FILE]

PAGES holds a folder for each route. In it are the writer's ink files, each beside a .txt file of the
same name that says what it reads. One JSON line is printed for each turn, when the turn is over.
FILE holds the settings for a secured broker, with a consumer's account: see docs/security.md.
"""

import argparse
import asyncio
import hashlib
import json
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import aiomqtt
import numpy as np

from wid_stream import Site, UserError, broker_nodes, load_settings, read_ink

SITE = Site(matcher="style")  # it only reads, so nobody is enrolled
RECOGNIZER = SITE.toolkit().recognizer
ALPHABET = RECOGNIZER.alphabet
SOFTENING = 0.7  # so that a letter which the generic reader got wrong can still be aligned


def softmax(values):
    weights = np.exp(values - values.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def observe(ink):
    """For each step of the ink: the generic reader's outputs, and features to correct them from."""
    if not (pieces := SITE.read(ink)):
        return None
    outputs, places = RECOGNIZER.run([piece.frames.values for piece in pieces])
    # Pieces end between words, so a space goes after each.
    space = 20 * np.eye(outputs.shape[1], dtype=np.float32)[[1 + ALPHABET.index(" ")]]
    generic = np.concatenate([part for place in places for part in (outputs[place], space)])
    style = np.concatenate([np.pad(piece.features["style"], ((0, 1), (0, 0))) for piece in pieces])
    features = np.c_[(generic - generic.mean(axis=1, keepdims=True)) / 4, style]
    return generic, features * (generic != space).any(axis=1, keepdims=True)


def aligned(generic, text):
    """What each step should say, given the transcription: CTC's forward-backward, with spaces left free."""
    states = np.array(
        [code for symbol in text if symbol in ALPHABET.strip() for code in (0, 1 + ALPHABET.index(symbol))] + [0]
    )
    chances = softmax(SOFTENING * generic.astype(float))
    silent = [0, 1 + ALPHABET.index(" ")]
    emitted = np.where(states == 0, chances[:, silent].sum(axis=1, keepdims=True), chances[:, states]) + 1e-9

    def sweep(emitted, states):
        skips, reached, rows = states[2:] != states[:-2], np.eye(1, len(states))[0], []
        for row in emitted:
            reached = reached + np.r_[0, reached[:-1]] + np.r_[0, 0, reached[:-2] * skips]
            rows.append(reached)
            reached = reached * row / (reached @ row)
        return np.array(rows)

    occupancy = sweep(emitted, states) * emitted * sweep(emitted[::-1, ::-1], states[::-1])[::-1, ::-1] + 1e-300
    targets = occupancy / occupancy.sum(axis=1, keepdims=True) @ np.eye(generic.shape[1])[states]
    targets[:, silent] = targets[:, :1] * softmax(generic[:, silent])
    return targets.astype(np.float32)


def adapt(pages, updates=60, rate=1.0, decay=0.002):
    """A linear correction to the generic reader's outputs, from (ink, transcription) pairs."""
    seen = [(*observed, text) for ink, text in pages if (observed := observe(ink))]
    generic, features = (np.concatenate(column) for column in list(zip(*seen, strict=True))[:2])
    targets = np.concatenate([aligned(outputs, text) for outputs, _, text in seen])
    correction = velocity = np.zeros((features.shape[1], generic.shape[1]), dtype=np.float32)
    for _ in range(updates):
        slope = features.T @ (softmax(generic + features @ correction) - targets) / len(targets) + decay * correction
        velocity = 0.9 * velocity - rate * slope
        correction = correction + velocity
    return correction


def read(ink, correction=None):
    if not (observed := observe(ink)):
        return ""
    generic, features = observed
    outputs = generic if correction is None else generic + features @ correction
    # A letter is read wherever the best output changes to one. Output 0 is the blank.
    return "".join(ALPHABET[code - 1] for code, _ in groupby(outputs.argmax(axis=1)) if code).strip()


async def consume(corrections, access, prefix):
    turns = defaultdict(dict)  # by (pen, session): each stroke's turn, route and ink, by number
    # With a fixed id and a lasting session, the broker keeps what comes while this is not running.
    # On NATS any client that guessed the id could wipe that.
    identifier = "adapted-reader-" + hashlib.sha256(f"{access.password}".encode()).hexdigest()[:16]
    async with aiomqtt.Client(**access.options, identifier=identifier, clean_session=False) as client:
        await client.subscribe(f"{prefix}/routes/+/+", qos=1)
        print(json.dumps({"routes": sorted(corrections)}), flush=True)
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
                    line = {"pen": body["pen"], "turn": turn, "route": route, "text": read(ink, corrections.get(route))}
                    print(json.dumps(line), flush=True)


def transcribed(folder):
    inks = [
        path for path in sorted(folder.glob("[!.]*.*")) if path.with_suffix(".txt").exists() and path.suffix != ".txt"
    ]
    return [(read_ink(path), path.with_suffix(".txt").read_text("utf-8-sig")) for path in inks]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--broker")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    try:
        settings = load_settings(args.config, broker=args.broker)
        access = broker_nodes(settings)[0].beside_daemon()
    except UserError as error:
        sys.exit(f"error: {error}")
    adapted = {folder.name: adapt(transcribed(folder)) for folder in args.pages.iterdir() if folder.is_dir()}
    try:
        asyncio.run(consume(adapted, access, settings.prefix))
    except aiomqtt.MqttError as error:
        sys.exit(f"error: the broker at {access}: {error}")
