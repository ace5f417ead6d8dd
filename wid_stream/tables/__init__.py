"""Lists as an office saves them, in CSV or a workbook; and CSV that is safe to open in a spreadsheet."""

from wid_stream.tables.cells import spreadsheet_csv
from wid_stream.tables.headings import Layout, NoHeader, parse_choices
from wid_stream.tables.reading import Row, Table, read_table, refuse

__all__ = ["Layout", "NoHeader", "Row", "Table", "parse_choices", "read_table", "refuse", "spreadsheet_csv"]
