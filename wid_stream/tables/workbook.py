"""The cells of an xlsx, xls or ods workbook, as text.

The library lays each sheet out in full, so a few kilobytes can ask for gigabytes. It therefore runs in a child
process with limits: this file, as a script, which imports nothing else of the package.
"""

import io
import json
import subprocess
import sys
from contextlib import suppress
from typing import Any, NamedTuple

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_MEMORY, MOST_SECONDS, MOST_CELLS = 2**30, 120, 5_000_000
LARGEST_EXACT = 10**15  # A spreadsheet keeps 15 digits.
TOO_LARGE = "it is too large for a list; delete the unused rows and columns, or save it as CSV"


class Worksheet(NamedTuple):
    """One sheet. A merged cell's text stands in each of its rows, except in ods, where merges cannot be seen."""

    name: str
    visible: bool
    rows: list[list[str]]
    padded: bool  # whether numbers have the leading zeros that their format shows, which only xlsx tells


def read_workbook(content: bytes) -> list[Worksheet]:
    """The sheets of a workbook. Raises `ValueError` with the cause."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__], input=content, capture_output=True, timeout=MOST_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise ValueError(TOO_LARGE) from None
    if child.returncode:
        raise ValueError(child.stdout.decode() or TOO_LARGE)  # It says nothing if it ran out of memory.
    return [Worksheet(*sheet) for sheet in json.loads(child.stdout)]


def _sheets(content: bytes) -> list[Worksheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_ods, is_xlsx = b"opendocument.spreadsheet" in content[:200], b"xl/workbook.xml" in content
    sheets, cells = [], 0
    for about in (about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
        last_row, last_column = sheet.end or (0, 0)
        if (cells := cells + (last_row + 1) * (last_column + 1)) > MOST_CELLS:
            raise MemoryError
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [list(map(_shown, row)) for row in values]
        if is_xlsx and any(isinstance(value, int | float) for row in values for value in row):
            _pad(rows, content, about.name)
        for (top, left), (bottom, _) in () if is_ods else sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        sheets.append(Worksheet(about.name, about.visible == SheetVisibleEnum.Visible, rows, is_xlsx))
    return sheets


def _shown(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        return str(int(value)) if abs(value) < LARGEST_EXACT else f"{value:.14E}"
    return str(getattr(value, "value", value))  # An error such as #N/A keeps its text there.


def _pad(rows: list[list[str]], content: bytes, sheet: str) -> None:
    """A number formatted as 000123 is an id with leading zeros. Calamine reads no formats."""
    import openpyxl

    formatted = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[sheet]
    for row, cells in zip(rows, formatted.iter_rows(1, len(rows), 1, len(rows[0])), strict=False):
        for place, cell in enumerate(cells):
            if cell.data_type == "n" and row[place].isdecimal() and set(cell.number_format) == {"0"}:
                row[place] = row[place].zfill(len(cell.number_format))


def _main() -> int:
    from python_calamine import PasswordError

    with suppress(ImportError, ValueError):  # Not every system has this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    try:
        print(json.dumps(_sheets(sys.stdin.buffer.read())))
        return 0
    except PasswordError:
        cause = "it is protected by a password; save a copy without one"
    except BaseException as error:  # A damaged file fails in any of the libraries, and a panic is no `Exception`.
        too_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        cause = TOO_LARGE if too_large else f"it is not a sound xlsx, xls or ods file ({error!s:.200})"
    sys.stdout.buffer.write(cause.encode())
    return 1


if __name__ == "__main__":
    sys.exit(_main())
