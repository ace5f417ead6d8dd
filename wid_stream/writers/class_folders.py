"""A class's ink as a teacher keeps it: a folder for each writer, perhaps in a zip."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wid_stream.db.writers import clean_name
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import visible
from wid_stream.writers.roster import Roster, loosely

LARGEST_UNPACKED, MOST_FILES = 128 * 2**20, 20_000


class ClassFolders(NamedTuple):
    """Each writer's files, as places in the list of paths; and what was left out, each with the reason."""

    files: dict[str, list[int]]
    left_out: list[str]


def unpack(content: bytes) -> list[tuple[str, bytes]]:
    """The path and content of each file in a zip. Nothing is written to disk."""
    try:
        try:  # macOS writes names in UTF-8 without saying so
            archive = zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(io.BytesIO(content))
        entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
        if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries.values()) > LARGEST_UNPACKED:
            raise UserError("this zip holds too much to unpack here; unpack it, and choose the folder")
        return [(path, archive.read(entry)) for path, entry in entries.items() if not path.endswith("/")]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError) as error:
        raise UserError(f"this zip is damaged, encrypted or of an unusual kind ({error})") from None


def by_writer(paths: Sequence[str], roster: Roster) -> ClassFolders:
    """Sort relative paths by the writer whose folder they are in. One folder around all of them is the class's."""
    found = {place: Path(path).parts for place, path in enumerate(paths) if not _is_clutter(path)}
    if len({parts[0] for parts in found.values()}) == 1:
        found = {place: parts[1:] or parts for place, parts in found.items()}
    folders, left_out = defaultdict(list), []
    for place, parts in sorted(found.items(), key=lambda item: item[1]):
        if len(parts) == 1:
            left_out.append(f"{parts[0]} is in no writer's folder")
        else:
            folders[parts[0]].append(place)
    if not folders:
        raise UserError("the folder or zip must hold one folder for each writer, named after them")
    namesakes = defaultdict(list)
    for folder in folders:
        namesakes[loosely(folder)].append(folder)
    files = {}
    for folder, places in folders.items():
        try:
            files[_writer_of(folder, namesakes[loosely(folder)], roster)] = places
        except UserError as error:
            left_out.append(f"The folder {folder}: {error.message}")
    return ClassFolders(files, left_out)


def _is_clutter(path: str) -> bool:
    parts = Path(path).parts
    return not parts or len(visible(map(Path, parts))) < len(parts)


def _writer_of(folder: str, namesakes: list[str], roster: Roster) -> str:
    if len(namesakes) > 1:
        raise UserError(f"{' and '.join(namesakes)} could be one writer or two; join or rename the folders")
    if known := roster.match(folder):
        return known
    if suspicion := roster.suspect(folder):
        raise UserError(f"it is probably {suspicion.writer}'s; {suspicion.cause}")
    return clean_name(folder)
