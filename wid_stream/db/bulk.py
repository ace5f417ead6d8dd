"""Fetches a row for each writer at the price of one.

SQLite's driver gives up the GIL at every row, and in a busy daemon has to wait to get it back.
"""

from typing import Any

import sqlalchemy as sql

APART, NULL = "\x1f", "\x1e"


def rows_in_bulk(connection: sql.Connection, query: sql.Select[*tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """In no order. The columns must be integers, or text without control characters."""
    columns = query.subquery().c
    row: sql.ColumnElement[str] = sql.literal("")
    for column in columns:
        row += APART + sql.func.coalesce(sql.cast(column, sql.Text), NULL)
    text = connection.scalar(sql.select(sql.func.aggregate_strings(row, ""))) or ""
    values = text.split(APART)[1:]
    kinds = [column.type.python_type for column in columns]
    parsed = (
        [None if value == NULL else kind(value) for value in values[index :: len(kinds)]]
        for index, kind in enumerate(kinds)
    )
    return list(zip(*parsed, strict=True))
