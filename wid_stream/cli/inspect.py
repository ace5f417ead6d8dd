from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, Files, RecognizerName


def inspect(
    files: Files,
    svg: Annotated[Path | None, typer.Option(metavar="OUT.svg", help="Draw one file, with its letters.")] = None,
    as_json: AsJson = False,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Show what is read from each file."""
    from wid_stream.engine.analysis import read_whole
    from wid_stream.engine.picture import picture, text_of

    if svg and len(files) > 1:
        raise typer.BadParameter("--svg draws one file at a time")
    site = common.open_site(data, config, recognizer=recognizer, matcher="style")
    for batch in common.each_batch(site.plugins, files, "Reading"):
        for file, readings in zip(batch, read_whole(site.toolkit(), [file.drawn for file in batch]), strict=True):
            strokes, points, text = len(file.strokes), sum(len(each.x) for each in file.strokes), text_of(readings)
            if as_json:
                common.say_json({"file": file.name, "strokes": strokes, "points": points, "text": text})
            else:
                common.say(f"{file.name}: {strokes} strokes, {points} points: {text}")
            if not text:
                common.note(f"warning: {file.name}: it holds no handwriting, only drawings or marks")
            if svg:
                svg.write_text(picture(file.drawn, readings), encoding="utf-8")
