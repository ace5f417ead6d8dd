"""A list of pens, as an office keeps it."""

from wid_stream.errors import UserError
from wid_stream.exams.seat_plan import COLUMNS
from wid_stream.tables import read_table
from wid_stream.wire import topic_id

HEADINGS = (*COLUMNS["pen"], "pens", "device id", "serial", "serial number", "serial no")
MOST_FAULTS = 10


def read_pen_list(name: str) -> list[str]:
    lines: dict[str, int] = {}
    faults = []
    for line, cells in read_table(name, {"pen": HEADINGS}, ["pen"]):
        # The apostrophe is how our own CSV keeps a spreadsheet from changing an id.
        if pen := cells["pen"].removeprefix("'"):
            try:
                if lines.setdefault(topic_id(pen), line) != line:
                    raise UserError(f"the pen {pen!r} is on line {lines[pen]} too")
            except UserError as error:
                faults.append(f"line {line}: {error}")
    if faults or not lines:
        more = f"; and {len(faults) - MOST_FAULTS} more" if len(faults) > MOST_FAULTS else ""
        raise UserError(f"{name}: {'; '.join(faults[:MOST_FAULTS]) or 'it lists no pen'}{more}")
    return list(lines)
