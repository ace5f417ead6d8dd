"""Bytes as text, as lines and as JSON."""

import json
from io import StringIO
from itertools import islice
from typing import Any

from wid_stream import InkError

MOST_LINES = 2_000_000  # Short rows take far more room in memory than in the file.


def decode(content: bytes) -> str:
    """All that readers use is ASCII, so a code page's accents may be lost and need no guessing."""
    return content.decode(json.detect_encoding(content), "replace")


def split_lines(content: bytes) -> list[str]:
    """The lines, whichever way they end."""
    lines = [line.strip(" \n\x1a") for line in islice(StringIO(decode(content), newline=None), MOST_LINES + 1)]
    if len(lines) > MOST_LINES:
        raise ValueError(f"it has more than {MOST_LINES} lines; split it")
    return lines


def load_json(content: bytes) -> Any:
    """The JSON document, with its keys in lower case."""
    text = decode(content).rstrip()
    try:
        return json.loads(text, object_pairs_hook=_lower_keys)
    except json.JSONDecodeError as error:
        if text.endswith(("]", "}")) and error.pos < len(text):
            raise
        raise ValueError(f"it is cut off or malformed ({error})") from None


def unknown_json(document: Any) -> InkError:
    """The refusal of JSON that no reader knows, which says how it is laid out."""
    return InkError(
        f"its JSON is laid out as {_layout(document):.200}, which is not understood; save the points as "
        '{"strokes": [{"x": [...], "y": [...]}, ...]}, or as iink, signature_pad or Excalidraw do'
    )


def _layout(node: Any, depth: int = 4) -> str:
    if isinstance(node, list):
        return f"[{_layout(node[0], depth - 1)}, ...]" if node and depth else "[...]"
    if isinstance(node, dict):
        fields = (f"{json.dumps(key)}: {_layout(value, depth - 1)}" for key, value in islice(node.items(), 6))
        return f"{{{', '.join(fields)}}}" if depth else "{...}"
    return "text" if isinstance(node, str) else json.dumps(node) if node is None or isinstance(node, bool) else "number"


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in pairs}
