"""Many ink files, read in batches and on every core."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import typer

from wid_stream.batches import in_batches
from wid_stream.cli.common import note, progress
from wid_stream.cli.sharing import Preparation, shared_out
from wid_stream.errors import InkError
from wid_stream.plugin.ink_files import InkFile, read_ink
from wid_stream.site import Site

NO_HANDWRITING = "it holds no handwriting, only drawings or marks"
FILES_AT_ONCE, BYTES_AT_ONCE = 32, 16 * 2**20


def warn_of_no_handwriting(name: str) -> None:
    note(f"warning: {name}: {NO_HANDWRITING}")


def share_of_a_batch(file: str | Path) -> float:
    """The networks run best on many files at once, but ink takes several times its file's size in memory."""
    with suppress(OSError):  # reading it will say what is wrong
        return max(Path(file).stat().st_size / BYTES_AT_ONCE, 1 / FILES_AT_ONCE)
    return 0


def each_result[Item, Result](
    site: Site, prepare: Preparation[list[Item], list[Result]], batches: Sequence[list[Item]], description: str
) -> Generator[tuple[Item, Result]]:
    with shared_out(site, prepare, batches) as results:
        for batch in progress(batches, description):
            yield from zip(batch, next(results), strict=True)


def each_file[Result](
    site: Site, prepare: Preparation[list[InkFile], Iterable[Result]], names: Sequence[str], description: str
) -> Iterator[tuple[str, Result]]:
    """A bad file is reported and passed over, and makes the command fail once the others are done."""
    failed, batches = False, list(in_batches(names, 1, share_of_a_batch))
    for name, result in each_result(site, partial(_reading_first, prepare), batches, description):
        if isinstance(result, InkError):
            failed = True
            note(f"error: {result}")
        else:
            yield name, result
    if failed:
        raise typer.Exit(1)


def _reading_first[Result](
    prepare: Preparation[list[InkFile], Iterable[Result]], site: Site
) -> Callable[[list[str]], list[Result | InkError]]:
    work = prepare(site)

    def read(name: str) -> InkFile | InkError:
        try:
            return read_ink(name, plugins=site.plugins)
        except InkError as error:
            return InkError(str(error))  # without its traceback, which holds the file's content

    def read_and_work(names: list[str]) -> list[Result | InkError]:
        files = [read(name) for name in names]
        results = iter(work([file for file in files if isinstance(file, InkFile)]))
        return [next(results) if isinstance(file, InkFile) else file for file in files]

    return read_and_work
