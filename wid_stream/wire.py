"""Topics and messages, for both the daemon and the pens. docs/protocol.md is the reference."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from wid_stream.errors import InkError, UserError
from wid_stream.ink.stroke import Drawn, Label, Stroke

TOPIC_ID = re.compile(r"[A-Za-z0-9_:-]{1,64}")
LARGEST_MESSAGE = 2 * 2**20
MOST_STROKES = 10_000
LONG_STROKE = 500  # points
INK_LEAVES = ("ink", "ink/json")


def topic_id(text: str, what: str = "pen") -> str:
    if not TOPIC_ID.fullmatch(text):
        raise UserError(f"a {what} id is 1 to 64 of the characters A-Z a-z 0-9 _ : -, which {text[:80]!r} is not")
    return text


@lru_cache(2**16)
def partition_of(pen: str, partitions: int) -> int:
    """As NATS's `partition` mapping has it: the 32-bit FNV-1a hash."""
    value = 0x811C9DC5
    for byte in pen.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value % partitions


@dataclass(frozen=True)
class Topics:
    prefix: str = "wid"

    def pen(self, pen: str, leaf: str) -> str:
        return f"{self.prefix}/pens/{pen}/{leaf}"

    def route(self, route: str, pen: str) -> str:
        return f"{self.prefix}/routes/{route}/{pen}"

    @property
    def alerts(self) -> str:
        return f"{self.prefix}/alerts"

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    def worker(self, name: str) -> str:
        return f"{self.prefix}/workers/{name}/status"

    def partition(self, number: int | str, pen: str, leaf: str) -> str:
        """Where a fleet's broker moves a pen's ink to."""
        return f"{self.prefix}/partitions/{number}/{pen}/{leaf}"

    def split(self, topic: str) -> tuple[str, str]:
        """The pen and the leaf of a pen's topic, moved or not."""
        branch, _, rest = topic[len(self.prefix) + 1 :].partition("/")
        pen, _, leaf = (rest if branch == "pens" else rest.partition("/")[2]).partition("/")
        return pen, leaf


class InkMessage[Content](msgspec.Struct, omit_defaults=True):
    session: Annotated[str, msgspec.Meta(min_length=1, max_length=128, pattern=r"\A[^\x00-\x1f]*\Z")]
    seq: Annotated[int, msgspec.Meta(ge=0, lt=2**31 - MOST_STROKES)]
    strokes: Annotated[list[Content], msgspec.Meta(max_length=MOST_STROKES)]
    end: bool | None = False
    at: Annotated[float, msgspec.Meta(ge=0, lt=2e14)] | None = None


class Ack(msgspec.Struct, omit_defaults=True):
    session: str
    next: int
    ended: bool = False


class Problem(msgspec.Struct, omit_defaults=True):
    error: str
    detail: str
    session: str | None = None
    strokes: tuple[int, int] | None = None


class Refusal(Exception):
    """Carries what to tell the pen."""

    def __init__(self, error: str, detail: str, session: str | None = None) -> None:
        super().__init__(detail)
        self.problem = Problem(error, detail, session)


class ValidStroke(NamedTuple):
    """A stroke that passed every check: as msgpack, to be stored, and for the engine."""

    packed: bytes
    drawn: Drawn


class _StrokeAsSent(msgspec.Struct, omit_defaults=True):
    """A stroke that keeps its integers, which as floats would take up to nine times the room."""

    x: list[int | float]
    y: list[int | float]
    t: list[int | float] | None = None
    p: list[int | float] | None = None
    letters: tuple[Label, ...] = ()


_MALFORMED = (msgspec.DecodeError, RecursionError, UnicodeError, OverflowError)
_DECODERS = {
    as_json: (codec.Decoder(InkMessage[msgspec.Raw]), codec.Decoder(Stroke))
    for as_json, codec in ((False, msgspec.msgpack), (True, msgspec.json))
}


def decode_ink(payload: bytes, as_json: bool) -> InkMessage[msgspec.Raw]:
    """The strokes are left for `decode_stroke`, so that a bad one spoils none of the others."""
    if len(payload) > LARGEST_MESSAGE:
        raise Refusal("too_large", f"a message may have at most {LARGEST_MESSAGE} bytes; split it")
    try:
        message: InkMessage[msgspec.Raw] = _DECODERS[as_json][0].decode(payload)
    except _MALFORMED as error:
        hint = "; JSON goes to the topic .../ink/json" if not as_json and payload.lstrip()[:1] == b"{" else ""
        form = "JSON" if as_json else "msgpack"
        raise Refusal("bad_message", f"send {form} with session, seq and strokes{hint} ({error})") from None
    return message


def decode_stroke(raw: bytes | msgspec.Raw, as_json: bool = False) -> ValidStroke:
    try:
        stroke: Stroke = _DECODERS[as_json][1].decode(raw)
    except _MALFORMED as error:
        raise InkError(f"a stroke is lists of numbers x and y, and may have t and p ({error})") from None
    drawn = stroke.drawn()
    if len(stroke.x) > LONG_STROKE:
        with suppress(*_MALFORMED):  # an integer too large for msgpack
            codec = msgspec.json if as_json else msgspec.msgpack
            return ValidStroke(msgspec.msgpack.encode(codec.decode(raw, type=_StrokeAsSent)), drawn)
    return ValidStroke(msgspec.msgpack.encode(stroke), drawn)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
