from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import Data, counted, say
from wid_stream.errors import UserError


def convert(
    file: str, out: Annotated[Path, typer.Argument(help="A new .json or .inkml file.")], data: Data = None
) -> None:
    """Write any ink file as native JSON or as InkML."""
    import msgspec

    from wid_formats.inkml import write_inkml
    from wid_stream.ink.stroke import Ink
    from wid_stream.plugin.ink_files import read_ink

    if (suffix := out.suffix.lower()) not in (".json", ".inkml"):
        raise typer.BadParameter("OUT must end in .json or .inkml")
    if out.exists():
        raise UserError(f"{out} exists already; name a new file")
    strokes = read_ink(file).strokes
    out.write_bytes(write_inkml(strokes) if suffix == ".inkml" else msgspec.json.encode(Ink(strokes)))
    say(f"wrote {counted(len(strokes), 'stroke')} to {out}")
