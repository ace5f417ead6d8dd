"""Ink files in any format that a plugin reads."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import msgspec
import numpy as np

from wid_stream.errors import InkError
from wid_stream.ink.stroke import Drawn, Ink, Stroke
from wid_stream.plugin.discovery import Plugins

LARGEST_FILE = 64 * 2**20
CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass(frozen=True)
class InkFile:
    """Ink that has been checked, with the name that messages call it by."""

    name: str
    strokes: list[Stroke]
    drawn: list[Drawn]

    @classmethod
    def of(cls, name: str, strokes: list[Stroke]) -> InkFile:
        return cls(name, strokes, [_drawn(number, stroke) for number, stroke in enumerate(strokes)])

    @classmethod
    def from_any(cls, ink: AnyInk, name: str = "ink") -> InkFile:
        """From ink in any of the forms that the public API takes. Raises `InkError` if it is not sound."""
        if isinstance(ink, InkFile):
            return ink
        try:
            whole = ink if isinstance(ink, Ink | Mapping) else {"strokes": ink}
            plain = msgspec.to_builtins(whole, enc_hook=lambda array: np.asarray(array, dtype=float).tolist())
            return cls.of(name, msgspec.convert(plain, Ink).strokes)
        except (TypeError, ValueError) as error:
            raise InkError(f"{name}: ink is a list of strokes, each with lists of numbers x and y ({error})") from None
        except InkError as error:
            raise InkError(f"{name}: {error}") from None


type AnyStroke = Stroke | Mapping[str, Any]
type AnyInk = InkFile | Ink | Mapping[str, Any] | Sequence[AnyStroke]
"""What `read_ink` returns, the content of a native file, or just a list of strokes."""


def read_ink(file: str | os.PathLike[str], content: bytes | None = None, plugins: Plugins | None = None) -> InkFile:
    """Read an ink file in any known format, or an upload's `content`. Every `InkError` names the file and the cause."""
    name, plugins = os.fspath(file), plugins or _installed_plugins()
    try:
        if content is None:
            with Path(name).open("rb") as opened:
                content = opened.read(LARGEST_FILE + 1)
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


@cache
def _installed_plugins() -> Plugins:
    return Plugins()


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
