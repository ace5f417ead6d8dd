"""The rows under a list's header. Each row that is not empty is given to the caller, or reported with its line."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wid_stream.errors import UserError
from wid_stream.tables.headings import Layout, NoHeader, Places, heading_key
from wid_stream.tables.sources import HEADER_WITHIN, MOST_COLUMNS, RESAVE, Record, Sheet, read_sheets

LARGEST_FILE = 16 * 2**20
MOST_FAULTS = 20
FOOTER = re.compile(
    r"(?:(?:grand |sub)?totals?|count(?=[,:])|page \d+|(?:printed|generated|exported)|source:|notes?:)(?![\w-])", re.I
)


class Row(NamedTuple):
    """A row's text by role. A role that several columns have has a value for each."""

    line: int
    sheet: str  # empty unless the list lies on several
    values: dict[str, list[str]]
    text: str  # all of it, for messages

    @property
    def where(self) -> str:
        """The row's place, as a message gives it."""
        return _where(self.line, self.sheet)

    def cell(self, role: str) -> str:
        """The first value that is not empty, if there is one."""
        return next(filter(None, self.values.get(role, ())), "")

    def is_footer(self) -> bool:
        """Whether it begins as a total or a page's foot does."""
        return bool(FOOTER.match(self.text))


@dataclass
class Table:
    """A list as it was read."""

    rows: list[Row] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)  # all that the header has
    columns: dict[str, list[str]] = field(default_factory=dict)  # the headings that were used, by role
    faults: list[str] = field(default_factory=list)  # each must be mended
    notes: list[str] = field(default_factory=list)  # what was left out, or may have been misread


def read_table(name: str, layout: Layout, content: bytes | None = None) -> Table:
    """The list in the file called `name`, or in an upload's `content`. All cells stay text."""
    if content is None:
        with Path(name).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    try:
        if len(content) > LARGEST_FILE:
            raise UserError(f"it is larger than {LARGEST_FILE >> 20} MB")
        if not content.removeprefix(BOM_UTF8):
            raise UserError("it is empty")
        sheets = [sheet for sheet in read_sheets(content, layout) if sheet.records]
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    lists = [sheet for sheet in sheets if sheet.visible and _has_header(sheet, layout)]
    if not lists:
        raise _no_header(name, sheets, layout)
    table = Table()
    for sheet in sheets:
        if sheet in lists:
            _read_sheet(table, sheet, sheet.name if len(lists) > 1 else "", layout)
        else:
            table.notes.append(
                f"the sheet {sheet.name!r} is left out: it {'has no header' if sheet.visible else 'is hidden'}"
            )
    used = [value for row in table.rows for values in row.values.values() for value in values]
    if lists[0].western and not all(map(str.isascii, used)):
        table.notes.append(f"its encoding was taken for Windows Western; if a name looks garbled, {RESAVE}")
    if not lists[0].padded and any(value.isdecimal() and value[0] != "0" for value in used):
        table.notes.append(
            "a number is read without the leading zeros of its format; if an id has any, save it as xlsx"
        )
    return table


def refuse(name: str, faults: Sequence[str]) -> None:
    """Raise the first few faults of the list called `name` as one error, if it has any."""
    if faults:
        more = f"; and {len(faults) - MOST_FAULTS} more" if len(faults) > MOST_FAULTS else ""
        raise UserError(f"{name}: {'; '.join(faults[:MOST_FAULTS])}{more}")


def _where(line: int, sheet: str) -> str:
    return f"line {line} of {sheet!r}" if sheet else f"line {line}"


def _has_header(sheet: Sheet, layout: Layout) -> bool:
    return any(layout.places(record.cells[:MOST_COLUMNS]) for record in sheet.records[:HEADER_WITHIN])


def _no_header(name: str, sheets: list[Sheet], layout: Layout) -> NoHeader:
    top = [list(filter(None, record.cells)) for sheet in sheets for record in sheet.records[:HEADER_WITHIN]]
    headings = max(top, key=len, default=[])
    message = f"{name}: no header names a column for {' and '.join(map(repr, layout.lacking(headings)))}"
    if headings:
        message += f"; its likeliest header has {', '.join(map(repr, headings)):.400}"
    if any(sheet.western for sheet in sheets):
        message += f"; if that is garbled by its encoding, {RESAVE}"
    return NoHeader(message, headings)


def _read_sheet(table: Table, sheet: Sheet, label: str, layout: Layout) -> None:
    header: list[str] = []
    places: Places = {}
    # A title such as "Pens" may pass for a header, so the header is the top row that has the most roles.
    roles = [len(layout.places(record.cells) or ()) for record in sheet.records[:HEADER_WITHIN]]
    for record in sheet.records:
        where, text = _where(record.line, label), ", ".join(filter(None, record.cells))[:80]
        if record.last_line > record.line:
            _check_run_on(table, record, len(header) or max(2, len(record.cells)), sheet.separator)
        # A header may come again on each printed page, and with its columns in another order.
        found = layout.places(record.cells)
        if found and (len(found) >= max(roles) or (places and len(found) > 1)):
            if places and list(map(heading_key, record.cells)) != list(map(heading_key, header)):
                table.notes.append(f"{where} is taken for a new header: {text}")
            header, places = record.cells, found
            _take_header(table, where, header, places)
        elif not places:
            table.notes.append(f"{where} is above the header, and is left out: {text}")
        elif sheet.separator and any(record.cells[len(header) :]):
            advice = f"put a cell that holds {sheet.separator!r} in quotes"
            table.faults.append(f"{where} has more cells than the header; {advice}")
        else:
            cells = record.cells + [""] * (len(header) - len(record.cells))
            values = {role: [cells[place] for place in columns] for role, columns in places.items()}
            table.rows.append(Row(record.line, label, values, text))


def _take_header(table: Table, where: str, header: list[str], places: Places) -> None:
    keys = list(map(heading_key, header))
    table.headings = list(dict.fromkeys([*table.headings, *filter(None, header)]))
    for role, columns in places.items():
        table.columns.setdefault(role, [header[place] for place in columns])
        if twice := [header[place] for place in columns if keys.count(keys[place]) > 1]:
            table.faults.append(
                f"{where}: two columns are headed {twice[0]!r}; rename one, or put one list below the other"
            )


def _check_run_on(table: Table, record: Record, width: int, separator: str) -> None:
    """Two stray quotes make one cell of all that lies between them, which then holds a row's worth of separators."""
    lines = f"lines {record.line} to {record.last_line}"
    if record.run_on.count(separator) >= width - 1:
        table.faults.append(f'{lines}: a quote (") joins these rows into one; remove it, or save the file as xlsx')
    else:
        table.notes.append(f"{lines} are read as one row, since a quoted cell runs over them")
