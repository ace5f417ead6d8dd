"""Bytes as text, as lines and as JSON."""

import json
from io import StringIO
from itertools import islice
from typing import Any

MOST_LINES = 2_000_000  # Short rows take far more room in memory than in the file.


def decode(content: bytes) -> str:
    """All that readers use is ASCII, so a code page's accents may be lost and need no guessing."""
    return content.decode(json.detect_encoding(content), "replace")


def split_lines(content: bytes) -> list[str]:
    lines = [line.strip(" \n\x1a") for line in islice(StringIO(decode(content), newline=None), MOST_LINES + 1)]
    if len(lines) > MOST_LINES:
        raise ValueError(f"it has more than {MOST_LINES} lines; split it")
    return lines


def load_json(content: bytes) -> Any:
    """With keys in lower case."""
    text = decode(content).rstrip()
    try:
        return json.loads(text, object_pairs_hook=_lower_keys)
    except json.JSONDecodeError as error:
        if text.endswith(("]", "}")) and error.pos < len(text):
            raise
        raise ValueError(f"it is cut off or malformed ({error})") from None


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in pairs}
