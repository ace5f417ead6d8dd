"""A cell's text on its way into a spreadsheet, and back."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

# Text that a spreadsheet would run as a formula, or change as a number.
AT_RISK = re.compile(r"\s*[=+\-@]|[\t\r]|0\d+$|\d{16,}$|\d+[eE]\d+$")
QUOTED_FORMULA = re.compile(r'^\s*="(.*)"\s*$')
# What a paste from a web page brings along. The joiners are not here, since some scripts spell with them.
INVISIBLE = re.compile("[\x1a\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def cell_text(cell: str) -> str:
    """The text that a person sees in a cell. Offices write `="007"` or `'007` to keep the zeros."""
    text = " ".join(INVISIBLE.sub("", QUOTED_FORMULA.sub(r"\1", cell)).split())
    if text.startswith("'") and (AT_RISK.match(text[1:]) or text[1:].isdecimal()):
        text = text[1:]
    return unicodedata.normalize("NFC", text)


def whole_number(text: str) -> str:
    """`417` for the `417.0` that a script makes of an id, and any other text as it is."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def spreadsheet_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which text that a spreadsheet would run or change has an apostrophe in front."""

    def safe(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and AT_RISK.match(cell) else cell

    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *(map(safe, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")
