"""Trained parameters on disk."""

import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from wid_stream.arrays import Floats


class ModelFiles:
    """The files behind one part. A file of the same name in the site's `override` folder takes its place."""

    def __init__(self, shipped: Path, override: Path | None, *names: str) -> None:
        self.paths = [override / name if override and (override / name).exists() else shipped / name for name in names]

    @cached_property
    def version(self) -> str:
        return f"{zlib.crc32(b''.join(path.read_bytes() for path in self.paths)):08x}"

    @cached_property
    def arrays(self) -> Mapping[str, Floats]:
        """The arrays of the last file. They are stored in half precision where that is enough."""
        with np.load(self.paths[-1]) as file:
            return {name: file[name].astype(np.float32) for name in file}
