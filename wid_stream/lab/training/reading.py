"""Reads the ink that `train` is given, with its transcriptions only where a stage needs them."""

from collections.abc import Iterator
from pathlib import Path

from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import InkError
from wid_stream.ink.trace import Trace
from wid_stream.lab.corpus import Page, Unit, read_packed, transcribed
from wid_stream.lab.training.page_units import as_recognized, as_transcribed
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import read_ink, writer_folders


def read_pages(source: Path, plugins: Plugins, needs_text: bool) -> list[Page]:
    """From a packed corpus, or from one folder for each writer, whose files may be of any length."""
    if not source.is_dir():
        return read_packed(source)
    toolkit = Toolkit.choose(plugins, ())

    def units(paths: list[Path]) -> Iterator[Unit]:
        for path, text in transcribed(paths).items():
            if needs_text and not text:
                raise InkError(f"{path}: the stage `recognizer` needs what it says, in {path.stem}.txt beside it")
            page = Trace.of([stroke.points for stroke in read_ink(path, plugins=plugins).drawn])
            try:
                yield from as_transcribed(toolkit, Unit(text, page)) if text else as_recognized(toolkit, page)
            except InkError as error:
                if needs_text:
                    raise InkError(f"{path}: {error}") from None
                yield from as_recognized(toolkit, page)

    return [Page(writer, "own", list(units(paths))) for writer, paths in writer_folders(source).items()]
