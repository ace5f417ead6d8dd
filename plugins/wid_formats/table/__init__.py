"""CSV and TSV point logs: a header, then one row for each point."""

from wid_formats.table.reader import Table

__all__ = ["Table"]
