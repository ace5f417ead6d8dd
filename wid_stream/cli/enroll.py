from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import Config, Data, MatcherName, RecognizerName, note, open_site, progress, say
from wid_stream.errors import InkError, UserError

if TYPE_CHECKING:
    from wid_stream.store.enrolling import Enrollment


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
    from wid_stream.files import InkFile, read_ink, writer_folders
    from wid_stream.store import enrolling
    from wid_stream.store.writers import clean_name

    if folder and not writer:
        wanted = writer_folders(folder)
    elif writer and files and not folder:
        wanted = {writer: files}
    else:
        raise typer.BadParameter("give either WRITER and FILE..., or --from DIR")
    site, refused = open_site(data, config, matcher=matcher, recognizer=recognizer), []

    def inks() -> Iterator[tuple[str, list[InkFile]]]:
        for name, paths in progress(list(wanted.items()), "Enrolling"):
            try:
                if not paths:
                    raise InkError("their folder holds no files")
                yield clean_name(name), [read_ink(site.plugins, str(path)) for path in paths]
            except UserError as error:
                refused.append(enrolling.Enrollment(name, str(error)))

    done = enrolling.enroll(site.galleries(), site.policy, inks()) + refused
    for each in done:
        report(each)
    if any(each.refused for each in done):
        raise typer.Exit(1)


def report(done: "Enrollment") -> None:
    from wid_stream.store.enrolling import advice

    if done.refused:
        note(f"error: nothing was enrolled for {done.name}: {done.refused}")
        return
    say(f"{done.name}: {len(done.added)} new samples, {done.characters} characters in all: {advice(done.characters)}")
    for warning in done.warnings:
        note(f"warning: {done.name}: {warning}")
