"""The native file: `{"strokes": [{"x": [...], "y": [...], "t": [...], "p": [...]}, ...]}`."""

from typing import Any

import msgspec

from wid_formats.base import FileReader
from wid_formats.text import load_json, unknown_json
from wid_stream import Ink, Stroke

DECODER = msgspec.json.Decoder(Ink, strict=False)


class Native(FileReader):
    """Reads the product's own JSON."""

    name = "json"
    title = "JSON ink"

    def parse(self, content: bytes) -> list[Stroke]:
        try:
            return DECODER.decode(content).strokes
        except msgspec.DecodeError, UnicodeError:
            # Only a file that has been through an editor or a script pays for the slow parser.
            document = load_json(content)
        if not (isinstance(document, dict) and isinstance(document.get("strokes"), list)):
            raise unknown_json(document)
        strokes = [_without_nulls(stroke) for stroke in document["strokes"]]
        return msgspec.convert({"strokes": strokes}, Ink, strict=False).strokes


def _without_nulls(stroke: Any) -> Any:
    """JavaScript writes null for a time or a pressure that it could not measure."""
    if not isinstance(stroke, dict):
        return stroke
    if not any(stroke.values()):
        return {"x": [], "y": []}
    gapped = [key for key in "tp" if isinstance(stroke.get(key), list) and None in stroke[key]]
    return stroke | dict.fromkeys(gapped)
