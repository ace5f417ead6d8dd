from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, Files, RecognizerName

if TYPE_CHECKING:
    from wid_stream.plugin.ink_files import InkFile
    from wid_stream.site import Site


def inspect(
    files: Files,
    svg: Annotated[Path | None, typer.Option(metavar="OUT.svg", help="Draw one file, with its letters.")] = None,
    as_json: AsJson = False,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Show what is read from each file."""
    from wid_stream.cli.reading import each_file, warn_of_no_handwriting

    if svg and len(files) > 1:
        raise typer.BadParameter("--svg draws one file at a time")
    common.require_suffix("--svg", svg, ".svg")
    site = common.site_from(data, config, recognizer=recognizer, matcher="style")
    for name, (strokes, points, text) in each_file(site, partial(_prepare, svg), files, "Reading"):
        if as_json:
            common.say_json({"file": name, "strokes": strokes, "points": points, "text": text})
        else:
            common.say(f"{name}: {strokes} strokes, {points} points: {text}")
        if not text:
            warn_of_no_handwriting(name)


def _prepare(svg: Path | None, site: Site) -> Callable[[list[InkFile]], Iterator[tuple[int, int, str]]]:
    from wid_stream.engine.analysis import recognize_whole
    from wid_stream.engine.picture import picture, text_of

    def read(files: list[InkFile]) -> Iterator[tuple[int, int, str]]:
        for file, pieces in zip(
            files, recognize_whole(site.installed_toolkit(), [file.drawn for file in files]), strict=True
        ):
            if svg:
                svg.write_text(picture(file.drawn, pieces), encoding="utf-8")
            yield len(file.strokes), sum(len(each.x) for each in file.strokes), text_of(pieces)

    return read
