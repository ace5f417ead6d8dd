"""A file as sheets of records, before anything is known of its columns."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from wid_stream.errors import UserError
from wid_stream.tables.cells import cell_text
from wid_stream.tables.headings import Layout
from wid_stream.tables.workbook import SIGNATURES, read_workbook

HEADER_WITHIN, MOST_COLUMNS, MOST_ROWS = 50, 1000, 200_000
SEPARATORS = ",;\t|"
WESTERN = "cp1252"
RESAVE = "save it as xlsx, or as CSV in UTF-8"


class Record(NamedTuple):
    """One row that is not empty. In CSV, a quoted cell may run on to `last_line`."""

    line: int
    last_line: int
    cells: list[str]
    run_on: str = ""  # the raw text of such cells


class Sheet(NamedTuple):
    """A workbook's sheet, or all of a CSV file, which has a `separator` and no name."""

    records: list[Record]
    name: str = ""
    visible: bool = True
    separator: str = ""
    western: bool = False  # whether it was no Unicode, and so was taken for Windows Western
    padded: bool = True  # whether numbers have the leading zeros that a spreadsheet shows


def read_sheets(content: bytes, layout: Layout) -> list[Sheet]:
    """The file's sheets. The layout tells which separator yields a header."""
    if not content.startswith(SIGNATURES):
        return [_csv_sheet(content, layout)]
    try:
        worksheets = read_workbook(content)
    except ValueError as error:
        raise UserError(str(error)) from None
    sheets = []
    for name, visible, rows, padded in worksheets:
        records = (Record(line, line, list(map(cell_text, row))) for line, row in enumerate(rows, 1) if any(row))
        sheets.append(Sheet(_limited(records), name, visible, padded=padded))
    return sheets


def _csv_sheet(content: bytes, layout: Layout) -> Sheet:
    from bs4.dammit import UnicodeDammit

    # Left to guess among all code pages, a short list of names is misread more often than not.
    encodings = [json.detect_encoding(content), WESTERN]
    decoded = UnicodeDammit(content, encodings)
    text = decoded.unicode_markup or ""
    if decoded.original_encoding not in encodings or decoded.contains_replacement_characters:
        raise UserError(f"its encoding is neither Unicode nor Windows Western; {RESAVE}")

    def fitness(separator: str) -> tuple[int, int]:
        top = [cells[:MOST_COLUMNS] for _, _, cells in islice(_split(text, separator), HEADER_WITHIN)]
        roles = max(len(layout.places(list(map(cell_text, cells))) or ()) for cells in top)
        return roles, max(map(len, top[:5]))

    separator = max(SEPARATORS, key=fitness)
    return Sheet(_limited(_records(text, separator)), separator=separator, western=decoded.original_encoding == WESTERN)


def _split(text: str, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with its first and last line. An empty row ends them, unless a quote is left open."""
    reader = csv.reader(chain(io.StringIO(text, newline=""), ["\n"]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, reader.line_num, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"line {line} is not sound CSV, perhaps for a quote that is never closed ({error})") from None


def _records(text: str, separator: str) -> Iterator[Record]:
    line, cells = 0, list[str]()
    for line, last_line, cells in _split(text, separator):
        if cells:
            run_on = "".join(cell for cell in cells if "\n" in cell or "\r" in cell)
            yield Record(line, last_line, list(map(cell_text, cells)), run_on)
    if cells:
        raise UserError(f'line {line}: a quote (") is never closed, so it would swallow the rows after it')


def _limited(records: Iterator[Record]) -> list[Record]:
    kept = list(islice((record for record in records if any(record.cells)), MOST_ROWS + 1))
    if len(kept) > MOST_ROWS:
        raise UserError(f"it has more than {MOST_ROWS} rows")
    if any(any(record.cells[MOST_COLUMNS:]) for record in kept):
        raise UserError(f"it has more than {MOST_COLUMNS} columns")
    return kept
