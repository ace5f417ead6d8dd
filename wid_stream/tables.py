"""Lists as an office saves them, in CSV or xlsx; and CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wid_stream.errors import UserError

LARGEST_FILE, LARGEST_UNPACKED = 16 * 2**20, 200 * 2**20
HEADER_WITHIN, MOST_COLUMNS, MOST_ROWS = 50, 200, 200_000
SEPARATORS = ",;\t|"
# Left to guess among all code pages, a short list of names is misread more often than not.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def read_table(
    name: str, columns: Mapping[str, Sequence[str]], required: Collection[str], content: bytes | None = None
) -> list[Row]:
    """The rows under the header, of the file called `name` or an upload's `content`. All cells stay text.

    `columns` gives the headings that each column may have, the most telling first.
    """
    if content is None:
        with Path(name).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    try:
        if len(content) > LARGEST_FILE:
            raise UserError(f"it is larger than {LARGEST_FILE >> 20} MB")
        grids = _sheets(content) if content.startswith(b"PK\x03\x04") else _readings(content)
        tables = [(sheet, rows) for sheet, grid in grids if (rows := _rows(grid, columns, required)) is not None]
        if not tables:
            wanted = " and ".join(repr(columns[column][0]) for column in required)
            raise UserError(f"no header names the columns {wanted}; it must be CSV or xlsx, with such a header")
        if len(sheets := {sheet for sheet, _ in tables}) > 1:
            raise UserError(f"the sheets {', '.join(sorted(sheets))} all look like the list; keep only one")
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    return max((rows for _, rows in tables), key=lambda rows: len(rows[0].cells) if rows else 0)


def _readings(content: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """The text split by each separator in turn. Only the right one yields the header."""
    from charset_normalizer import from_bytes

    text = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0, language_threshold=1.0).best()
    if text is None:
        raise UserError("it is not text in a known encoding; save it as xlsx, or as CSV in UTF-8")
    for separator in SEPARATORS:
        lines = io.StringIO(str(text).removeprefix("\ufeff"), newline="")
        try:
            yield "", list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise UserError(f"it is not sound CSV: {error}") from None


def _sheets(content: bytes) -> list[tuple[str, list[list[str]]]]:
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > LARGEST_UNPACKED:
            raise ValueError("it unpacks to too much")
        grids = []
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()
            rows = zip(range(MOST_ROWS + 1), sheet.iter_rows(), strict=False)
            if sheet.sheet_state == "visible":
                grids.append((sheet.title, [list(map(_shown, row[:MOST_COLUMNS])) for _, row in rows]))
    except Exception as error:  # a damaged workbook can fail in any of the libraries below
        raise UserError(f"it is not a sound xlsx file ({error})") from None
    return grids


def _shown(cell: Any) -> str:
    """A number formatted as 000123 is an id with leading zeros."""
    value = cell.value
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)


def _heading(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _rows(grid: list[list[str]], columns: Mapping[str, Sequence[str]], required: Collection[str]) -> list[Row] | None:
    for start, cells in enumerate(grid[:HEADER_WITHIN], 1):
        header, places = list(map(_heading, cells)), {}
        for column, headings in columns.items():
            if found := [each for each in map(_heading, headings) if each in header]:
                places[column] = header.index(found[0])
        if places.keys() >= set(required):
            if twice := [cells[place] for place in places.values() if header.count(header[place]) > 1]:
                raise UserError(f"line {start}: two columns are headed {twice[0]!r}")
            if any(any(row) for row in grid[MOST_ROWS:]):
                raise UserError(f"it has more than {MOST_ROWS} rows")
            return [
                Row(line, {column: _text(row[place]) if place < len(row) else "" for column, place in places.items()})
                for line, row in enumerate(grid[start:], start + 1)
                # A long list may repeat its header on every printed page.
                if any(map(str.strip, row)) and list(map(_heading, row)) != header
            ]
    return None


def _text(cell: str) -> str:
    """Offices write ="007" to keep a spreadsheet from dropping the zeros."""
    return " ".join(re.sub(r'^\s*="(.*)"\s*$', r"\1", cell).split())


def spreadsheet_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula, or strip of its zeros, gets an apostrophe in front."""

    def safe(cell: object) -> object:
        risky = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]|0\d+$|\d{16,}$|\d+[eE]\d+$", cell)
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *(map(safe, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")
