"""Matches the names in an office's list to enrolled writers."""

from collections import defaultdict
from collections.abc import Iterable

from wid_stream.db.writers import clean_name
from wid_stream.errors import UserError

WRITER_HEADINGS = (
    *("candidate", "candidate id", "candidate number", "candidate no", "writer", "writer id"),
    *("student id", "student number", "student no", "student", "id", "candidate name", "student name", "name"),
)


class Roster:
    def __init__(self, names: Iterable[str]) -> None:
        self.alike: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self.alike[_loosely(name)].append(name)

    def match(self, name: str) -> str | None:
        """Letter case, spacing and curled apostrophes may differ, unless that leaves more than one writer."""
        name = clean_name(name)
        alike = self.alike.get(_loosely(name), [])
        if name in alike:
            return name
        if len(alike) > 1:
            raise UserError(f"{name!r} could be {' or '.join(map(repr, alike))}")
        if not alike and name.isdecimal():
            padded = (name.zfill(width) for width in range(len(name) + 1, 20))
            if lost := next((each for each in padded if each in self.alike), None):
                raise UserError(f"{name!r} is not enrolled but {lost!r} is; a spreadsheet may have dropped the zeros")
        return alike[0] if alike else None


def _loosely(name: str) -> str:
    return " ".join(name.casefold().replace("\u2019", "'").split())
