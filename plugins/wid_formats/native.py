"""The native file: `{"strokes": [{"x": [...], "y": [...], "t": [...], "p": [...]}, ...]}`."""

import msgspec

from wid_stream import Ink, InkError, Stroke


class Native:
    name = "json"

    def accepts(self, suffix: str, content: bytes) -> bool:
        return suffix == ".json"

    def read(self, content: bytes) -> list[Stroke]:
        try:
            return msgspec.json.decode(content, type=Ink).strokes
        except (msgspec.DecodeError, RecursionError) as error:
            raise InkError(f"it is not JSON ink: {error}") from None
