"""Structs and arrays as bytes, for snapshots and the store. Unlike pickle, loading runs no code."""

from typing import Any

import msgspec
import numpy as np

DAMAGE = (msgspec.DecodeError, ValueError, TypeError, RecursionError)  # what `load` raises for damaged bytes


def _from_array(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value))


def _to_array(_: Any, packed: Any) -> Any:
    kind, shape, content = packed
    return np.frombuffer(content, dtype=kind).reshape(shape)


def dump(value: Any) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_from_array)


def load[Loaded](content: bytes, kind: type[Loaded]) -> Loaded:
    """Arrays come back read-only."""
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_to_array)


def load_array(content: bytes) -> Any:
    return load(content, np.ndarray)
