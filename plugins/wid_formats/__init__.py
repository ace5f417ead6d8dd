"""Readers for the ink files that people have."""

from wid_formats.native import Native
from wid_stream import Reader, hookimpl


@hookimpl
def register_readers() -> list[Reader]:
    return [Native()]
