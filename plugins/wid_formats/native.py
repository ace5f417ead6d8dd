"""The native file: `{"strokes": [{"x": [...], "y": [...], "t": [...], "p": [...]}, ...]}`."""

import msgspec

from wid_formats.base import FileReader
from wid_formats.text import load_json
from wid_stream import Ink, Stroke

DECODER = msgspec.json.Decoder(Ink, strict=False)


class Native(FileReader):
    name = "json"
    title = "JSON ink"

    def parse(self, content: bytes) -> list[Stroke]:
        try:
            return DECODER.decode(content).strokes
        except (msgspec.DecodeError, UnicodeError):
            # Only a file that has been through an editor or a script pays for the slow parser.
            return msgspec.convert(load_json(content), Ink, strict=False).strokes
