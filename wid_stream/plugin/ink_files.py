"""Ink files in any format that a plugin reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from wid_stream.errors import InkError
from wid_stream.ink.stroke import Drawn, Stroke
from wid_stream.plugin.discovery import Plugins

LARGEST_FILE = 64 * 2**20
CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass(frozen=True)
class InkFile:
    name: str
    strokes: list[Stroke]
    drawn: list[Drawn]

    @classmethod
    def of(cls, name: str, strokes: list[Stroke]) -> "InkFile":
        return cls(name, strokes, [_drawn(number, stroke) for number, stroke in enumerate(strokes)])


def read_ink(plugins: Plugins, name: str, content: bytes | None = None) -> InkFile:
    """Read the file called `name`, or an upload's `content`. Every `InkError` names the file and the cause."""
    try:
        if content is None:
            with Path(name).open("rb") as file:
                content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise InkError(f"it is larger than {LARGEST_FILE >> 20} MB; split it")
        if not content.strip():
            raise InkError("it is empty")
        suffix = PurePath(name).suffix.lower()
        reader = next((reader for reader in plugins.readers.values() if reader.accepts(suffix, content)), None)
        if reader is None:
            raise InkError(f"its format is none of {', '.join(plugins.readers)}")
        if not (strokes := reader.read(content)):
            raise InkError("it holds no pen strokes")
        return InkFile.of(name, strokes)
    except OSError as error:
        raise InkError(f"{name}: {error.strerror}") from None
    except InkError as error:
        raise InkError(f"{name}: {error}") from None


def _drawn(number: int, stroke: Stroke) -> Drawn:
    try:
        return stroke.drawn()
    except InkError as error:
        raise InkError(f"stroke {number}: {error}") from None


def visible(paths: Iterable[Path]) -> list[Path]:
    """Sorted, without what file managers leave behind."""
    return sorted(path for path in paths if not path.name.startswith(".") and path.name.lower() not in CLUTTER)


def files_in(folder: Path) -> list[Path]:
    return [file for path in visible(folder.iterdir()) for file in (files_in(path) if path.is_dir() else [path])]


def writer_folders(folder: Path) -> dict[str, list[Path]]:
    """Each writer's files, from a folder that holds one folder for each."""
    if not folder.is_dir():
        raise InkError(f"{folder} is not a folder")
    if not (writers := {path.name: files_in(path) for path in visible(folder.iterdir()) if path.is_dir()}):
        raise InkError(f"{folder} must hold one folder for each writer, named after them")
    return writers
