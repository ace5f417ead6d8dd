from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import Config, Data, MatcherName, RecognizerName, begin_store, counted, note, say, site_from
from wid_stream.errors import InkError, UserError

if TYPE_CHECKING:
    from wid_stream.site import Site
    from wid_stream.writers.enrolling import AnalysedWriter, Enrollment


def enroll(
    writer: Annotated[str | None, typer.Argument(help="The writer's name or id: any text.")] = None,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Their handwriting.")] = None,
    folder: Annotated[Path | None, typer.Option("--from", metavar="DIR", help="Holds one folder per writer.")] = None,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Enroll a writer from files, or many from a folder."""
    from wid_stream.batches import in_batches
    from wid_stream.cli.reading import each_result, share_of_a_batch
    from wid_stream.plugin.ink_files import writer_folders
    from wid_stream.writers import enrolling

    if folder and not writer:
        wanted = writer_folders(folder)
    elif writer and files and not folder:
        if missing := [file for file in files if not file.exists()]:
            raise UserError(f"nothing was enrolled for {writer}: {missing[0]}: No such file or directory")
        wanted = {writer: files}
    else:
        raise typer.BadParameter("give either WRITER and FILE..., or --from DIR")
    site = site_from(data, config, matcher=matcher, recognizer=recognizer)
    site.installed_toolkit()  # a mistyped matcher is refused before a store is made
    begin_store(site)
    batches = list(in_batches(wanted.items(), 1, lambda own: sum(map(share_of_a_batch, own[1]))))
    with closing(each_result(site, _prepare, batches, "Enrolling")) as read:
        done = enrolling.enroll_analysed(site, (analysed for _, analysed in read))
    enrolled_all = report_each(done)
    if any(each.added for each in done) and (caveat := site.galleries().caveat()):
        note(f"warning: {caveat}")
    if not enrolled_all:
        raise typer.Exit(1)


def _prepare(site: Site) -> Callable[[list[tuple[str, list[Path]]]], list[AnalysedWriter]]:
    from wid_stream.db.writers import clean_name
    from wid_stream.plugin.ink_files import read_ink
    from wid_stream.writers.enrolling import AnalysedWriter, analyse

    def read(batch: list[tuple[str, list[Path]]]) -> list[AnalysedWriter]:
        inks, refused = [], {}
        for name, paths in batch:
            try:
                if not paths:
                    raise InkError("their folder holds no files")
                clean_name(name)
                inks.append((name, [read_ink(path, plugins=site.plugins) for path in paths]))
            except UserError as error:
                refused[name] = AnalysedWriter(name, refused=str(error))
        sound = analyse(site.toolkit(), inks)
        return [refused.get(name) or next(sound) for name, _ in batch]

    return read


def report_each(done: Sequence[Enrollment]) -> bool:
    """Report on each writer, and say whether none was refused."""
    for each in done:
        report(each)
    return not any(each.refused for each in done)


def report(done: Enrollment) -> None:
    from wid_stream.writers.enrolling import advice

    if done.refused:
        note(f"error: nothing was enrolled for {done.name}: {done.refused}")
        return
    added = counted(len(done.added), "new sample")
    say(f"{done.name}: {added}, {done.characters} characters in all: {advice(done.characters)}")
    for warning in done.warnings:
        note(f"warning: {done.name}: {warning}")
