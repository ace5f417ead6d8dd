from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import Data, say


def samples(folder: Annotated[Path, typer.Argument(help="A new folder.")], data: Data = None) -> None:
    """Write some simulated handwriting, to try the other commands on."""
    from wid_stream.lab.sample_files import write_sample_files

    say(f"wrote {len(write_sample_files(folder))} files into {folder}; the hands in them are simulated")
