"""Gzip and zip data, unpacked no further than a sound file of that size would be."""

import zlib
from gzip import BadGzipFile, GzipFile
from io import BytesIO
from typing import IO
from zipfile import BadZipFile, ZipFile

MOST_EXPANSION = 100  # real notebooks expand about twofold
LARGEST_UNPACKED = 128 * 2**20
# zipfile raises RuntimeError for a password, and for a compression that it lacks.
DAMAGE = (BadGzipFile, BadZipFile, EOFError, OSError, RuntimeError, zlib.error)


class Allowance:
    """How many bytes one file may still unpack to."""

    def __init__(self, content: bytes) -> None:
        self.limit = self.left = min(LARGEST_UNPACKED, 2**20 + MOST_EXPANSION * len(content))

    def read(self, packed: IO[bytes] | GzipFile) -> bytes:
        unpacked = packed.read(self.left + 1)
        self.left -= len(unpacked)
        if self.left < 0:
            raise ValueError(f"it expands to more than {self.limit >> 20} MB, too much for a file of its size")
        return unpacked


def gunzip(content: bytes) -> bytes:
    """What a gzip file holds."""
    try:
        return Allowance(content).read(GzipFile(fileobj=BytesIO(content)))
    except DAMAGE as error:
        raise ValueError(f"its gzip data is cut off or damaged ({error})") from None


def unzip(content: bytes, *endings: str) -> dict[str, bytes]:
    """The members of a zip file whose paths end in one of these ways, by path."""
    allowance = Allowance(content)
    try:
        archive = ZipFile(BytesIO(content))
        return {path: allowance.read(archive.open(path)) for path in archive.namelist() if path.endswith(endings)}
    except DAMAGE as error:
        raise ValueError(f"its zip data is cut off or damaged ({error})") from None
