"""Gets a stroke through a broker whose packets are too small for it.

MQTT 3.1.1 does not tell the limit. The broker hangs up, or drops the message, and would do so for ever.
"""

import msgspec
import numpy as np

from wid_stream.ink.stroke import Stroke
from wid_stream.wire import InkMessage

LARGE = 8192  # bytes; no broker is taken to refuse less
FAILURES_BEFORE_THINNING = 3


def thinned(payload: bytes, failures: int) -> bytes:
    """A message that has failed so many times, with half its points for each failure that chance does not explain."""
    if failures < FAILURES_BEFORE_THINNING or len(payload) <= LARGE:
        return payload
    share = max(0.5 ** (1 + failures - FAILURES_BEFORE_THINNING), LARGE / 2 / len(payload))
    message = msgspec.msgpack.decode(payload, type=InkMessage[Stroke])
    message.strokes = [_thin(stroke, share) for stroke in message.strokes]
    return msgspec.msgpack.encode(message)


def _thin(stroke: Stroke, share: float) -> Stroke:
    """Evenly chosen points, with the first and the last."""
    count = len(stroke.x)
    kept = np.linspace(0, count - 1, min(count, max(2, int(count * share)))).round().astype(int)
    x, y, t, p = (values and np.take(values, kept).tolist() for values in (stroke.x, stroke.y, stroke.t, stroke.p))
    letters = []
    for label in stroke.letters:
        start, stop = np.searchsorted(kept, [label.start, label.stop or count]).tolist()
        if start < stop:
            letters.append(msgspec.structs.replace(label, start=start, stop=stop))
    return Stroke(x or [], y or [], t or None, p or None, tuple(letters[: len(kept)]))
