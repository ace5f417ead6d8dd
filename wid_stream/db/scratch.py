"""The temporary copy of the store that a backup or a restore works on, which must not outlive it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

NAME = "scratch.wid-stream"


@contextmanager
def scratch_folder(data: Path) -> Iterator[Path]:
    """An empty, private folder within the data folder, for one program at a time."""
    folder = data / NAME
    with _lock(data):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def remove_leftovers(data: Path) -> None:
    """Delete the copies that killed programs have left, which no erasure would reach."""
    if (data / NAME).exists():
        with suppress(Timeout, FileNotFoundError), _lock(data).acquire(blocking=False):
            shutil.rmtree(data / NAME)
    # With schema 0002 the copies had random names. In a folder that others use too, such a name may be theirs.
    for folder in data.glob("tmp????????") if not data.stat().st_mode & 0o077 else ():
        if _is_old_copy(folder):
            shutil.rmtree(folder)


def _is_old_copy(folder: Path) -> bool:
    names = [path.name for path in folder.glob("*")]
    ours = ("registry.db", "journal.db", "open.lock", "rebuild.lock")
    return "registry.db" in names and all(name.startswith(ours) for name in names)


def _lock(data: Path) -> FileLock:
    return FileLock(data / "scratch.lock", mode=0o600)
