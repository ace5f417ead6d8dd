"""Feeds the message decoder mutated messages, under a cap on memory and time: python benchmarks/fuzz_wire.py [SECONDS]

Anything but a refusal ends the run with a traceback.
"""

import json
import random
import resource
import sys
import time
from contextlib import suppress

import msgspec

from wid_stream.errors import InkError
from wid_stream.wire import Refusal, decode_ink, decode_stroke

SLOWEST = 1.0  # seconds of CPU for one message
STROKE = {
    "x": [1, 2.5, -3e9],
    "y": [0, 1, 2],
    "t": [5, 5, 4],
    "p": [0.5] * 3,
    "letters": [{"symbol": "é", "stop": 2, "id": 1}],
}
BODY = {"session": "s1", "seq": 7, "strokes": [STROKE, {"x": [1], "y": [1]}], "end": True, "at": 1e12, "other": [{}]}
SEEDS = {False: msgspec.msgpack.encode(BODY), True: json.dumps(BODY).encode()}
SPLINTERS = [
    b"\xdd\xff\xff\xff\xff",
    b"\xdf\x7f\xff\xff\xff",
    b"\xdb\xff\xff\xff\xff",
    b"\xc9\xff\xff\xff\xff",
    b"\xd6\xff",
]
SPLINTERS += [
    b"\x91" * 5000,
    b"[" * 5000,
    b"1e999",
    b"9" * 5000,
    b"\\ud800",
    b"\xcb\x7f\xf8",
    b"\xcf" + b"\xff" * 8,
    b"null",
]

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
dice, deadline = random.Random(0), time.monotonic() + float(sys.argv[1] if sys.argv[1:] else 60)
tried = accepted = 0
while time.monotonic() < deadline:
    payload = bytearray(SEEDS[as_json := dice.random() < 0.5])
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(len(payload) + 1)
        payload[at : at + dice.randint(0, 3)] = dice.choice(
            [dice.randbytes(1), b"", dice.choice(SPLINTERS), payload[at:][:20]]
        )
    began, tried = time.process_time(), tried + 1
    with suppress(Refusal):
        for raw in decode_ink(bytes(payload), as_json).strokes:
            with suppress(InkError):
                decode_stroke(decode_stroke(raw, as_json).packed)
                accepted += 1
    assert time.process_time() - began < SLOWEST, bytes(payload)
print(json.dumps({"messages": tried, "sound_strokes": accepted}))
