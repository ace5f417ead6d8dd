"""Trained parameters on disk."""

import zlib
from collections.abc import Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np

from wid_stream.arrays import Floats


class ModelFiles:
    """The files behind one part. A file of the same name in the site's `override` folder takes its place.

    One in `adapted`, which holds contents by name, takes the place of both.
    """

    def __init__(
        self, shipped: Path, override: Path | None, *names: str, adapted: Mapping[str, bytes] | None = None
    ) -> None:
        self._adapted = adapted or {}
        self.paths = [override / name if override and (override / name).exists() else shipped / name for name in names]

    def content(self, path: Path) -> bytes:
        """What is used for one of `paths`."""
        return self._adapted.get(path.name) or path.read_bytes()

    @cached_property
    def version(self) -> str:
        return f"{zlib.crc32(b''.join(map(self.content, self.paths))):08x}"

    @cached_property
    def arrays(self) -> Mapping[str, Floats]:
        """The arrays of the last file. They are stored in half precision where that is enough."""
        with np.load(BytesIO(self.content(self.paths[-1]))) as file:
            return {name: file[name].astype(np.float32) for name in file}
