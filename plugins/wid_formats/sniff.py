"""Names the one reader for a file, so that no two claim it. Looks only at the file's start."""

import re
import zlib
from contextlib import suppress

from wid_formats.text import decode

HEAD = 8192
GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
REMARKABLE = b"reMarkable .lines file, version="
SUFFIXES = {
    ".csv": "csv",
    ".excalidraw": "excalidraw",
    ".inkml": "inkml",
    ".json": "json",
    ".ods": "csv",
    ".rm": "remarkable",
    ".rmdoc": "remarkable",
    ".svc": "svc",
    ".tab": "csv",
    ".tsv": "csv",
    ".uim": "uim",
    ".xls": "csv",
    ".xlsx": "csv",
    ".xoj": "xournal",
    ".xopp": "xournal",
}
SHARED_SUFFIX = re.compile(r"|\.(txt|dat|log|xml|ink|jiix|[^a-z].*)")
ROOTS = {"ink": "inkml", "whiteboardcapturesession": "iam", "xournal": "xournal"}
ROOT = re.compile(rf"<(?:\w+:)?({'|'.join(ROOTS)})[\s>/]", re.IGNORECASE)
JSON = re.compile(r'\{\s*["}]|\[\s*[]{[]')
IINK = re.compile(r'"(?:pointers"|pointerType"|strokeGroups"|bounding-box"|type"\s*:\s*"stroke")', re.IGNORECASE)
EXCALIDRAW = re.compile(r'"type"\s*:\s*"(?:excalidraw|freedraw)|"versionNonce"', re.IGNORECASE)
SIGNATURE_PAD = re.compile(r'(?:"points"\s*:|^\[)\s*\[\s*\{[^{}]*"time"', re.IGNORECASE)
REMARKABLE_MEMBER = re.compile(rb"[\da-f]{12}\.(?:content|metadata|rm)")
SVC = re.compile(r"\d+[ \t]*[\r\n]\s*(?:-?[\d.,]+[ \t]+){3}[01]\s")
AXES = [re.compile(rf"(?<![a-z]){axis}(?![a-z])|{axis.upper()}(?![a-z])") for axis in "xy"]


def format_of(suffix: str, content: bytes) -> str | None:
    """The name of the reader, or None if the file is in none of these formats."""
    head = content[:HEAD]
    if head.startswith(REMARKABLE):
        return "remarkable"
    if head.startswith(b"RIFF") and head[8:12] == b"UINK":
        return "uim"
    if head.startswith(GZIP):
        with suppress(zlib.error):
            if b"<xournal" in zlib.decompressobj(wbits=31).decompress(head, HEAD):
                return "xournal"
    if head.startswith(ZIP):
        if b"application/xournal" in head:
            return "xournal"
        return "remarkable" if REMARKABLE_MEMBER.search(head) else SUFFIXES.get(suffix)
    text = decode(head).lstrip()
    if text.startswith("<") and (root := ROOT.search(text)):
        return ROOTS.get(root[1].lower())
    if suffix not in SUFFIXES and not SHARED_SUFFIX.fullmatch(suffix):
        return None  # Another plugin's format may well be JSON or a table.
    if JSON.match(text):
        return _json_format(text)
    return SUFFIXES.get(suffix) or _plain_format(text)


def _json_format(text: str) -> str:
    if EXCALIDRAW.search(text):
        return "excalidraw"
    if text.startswith("["):
        return "signature_pad" if SIGNATURE_PAD.search(text) else "iink"
    return "iink" if IINK.search(text) else "json"


def _plain_format(text: str) -> str | None:
    if SVC.match(text):
        return "svc"
    if not text.startswith("<") and "\0" not in text and all(axis.search(text) for axis in AXES):
        return "csv"
    return None
