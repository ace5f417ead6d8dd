"""Which column of a list holds what, from its heading or by the user's choice."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from wid_stream.errors import UserError

Places = dict[str, list[int]]
"""For each role, the columns that have it, the most telling first."""


class NoHeader(UserError):
    """No row names the columns that are needed. `headings` is the row that looks most like a header."""

    def __init__(self, message: str, headings: list[str]) -> None:
        super().__init__(message, "add a header, or say which column is which with --column ROLE=HEADING")
        self.headings = headings


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of list, each known by its role."""

    headings: Mapping[str, Sequence[str]]  # by role, the most telling first
    required: Sequence[Sequence[str]]  # a header has one role out of each of these
    several: Sequence[str] = ()  # the roles that more than one column may have
    chosen: Mapping[str, str] = field(default_factory=dict)  # a role's heading, or "" for no column

    def choosing(self, chosen: Mapping[str, str]) -> Layout:
        """With the user's own headings. Choosing one role of a required set turns the guessing of the others off."""
        if unknown := chosen.keys() - self.headings.keys():
            raise UserError(f"a column is one of {', '.join(self.headings)}, which {min(unknown)!r} is not")
        displaced = [role for roles in self.required if any(map(chosen.get, roles)) for role in roles]
        return replace(self, chosen=dict.fromkeys(displaced, "") | dict(chosen))

    def places(self, cells: Sequence[str]) -> Places | None:
        """Where each role is, or None if this row is no header."""
        found = [(*self._roles[key], place) for place, cell in enumerate(cells) if (key := self._known(cell))]
        places: Places = {}
        for _, role, place in sorted(found):
            places.setdefault(role, []).append(place)
        wanted = [*self.required, *([role] for role, heading in self.chosen.items() if heading)]
        if not all(places.keys() & set(roles) for roles in wanted):
            return None
        return {role: columns if role in self.several else columns[:1] for role, columns in places.items()}

    def lacking(self, headings: list[str]) -> list[str]:
        """The chosen headings, or else the roles, that keep this row from being a header."""
        keys = set(map(heading_key, headings))
        roles = {self._roles[key][1] for heading in headings if (key := self._known(heading))}
        absent = [heading for heading in self.chosen.values() if heading and heading_key(heading) not in keys]
        return absent or [either[0] for either in self.required if not roles & set(either)]

    def _known(self, cell: str) -> str:
        """The cell's key, if a role has it. `Pen (issued)` counts as `Pen`."""
        keys = (heading_key(cell), heading_key(cell.partition("(")[0])) if "(" in cell else (heading_key(cell),)
        return next((key for key in keys if key in self._roles), "")

    @cached_property
    def _roles(self) -> dict[str, tuple[int, str]]:
        """The rank and the role of each heading's key."""
        guessed = {
            heading_key(heading): (rank, role)
            for role, headings in self.headings.items()
            if role not in self.chosen
            for rank, heading in enumerate(headings)
        }
        return guessed | {heading_key(heading): (0, role) for role, heading in self.chosen.items() if heading}


def heading_key(text: str) -> str:
    """A heading without its letter case, accents, spaces and punctuation."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return re.sub(r"[\W_]+", "", plain.replace("#", "no").replace("\u0131", "i")) or plain.strip()


def numbered(*nouns: str) -> tuple[str, ...]:
    """The headings of a column of ids: `pen id`, `pen number` and so on."""
    return tuple(f"{noun} {word}" for noun in nouns for word in ("id", "number", "no", "nr", "num", "code"))


def parse_choices(choices: Iterable[str]) -> dict[str, str]:
    """Headings by role, from choices such as `pen=Stylo`."""
    chosen = {}
    for choice in choices:
        role, equals, heading = choice.partition("=")
        if not equals:
            raise UserError(f"a column is chosen as in 'pen=Stylus number', which {choice[:80]!r} is not")
        chosen[re.sub(r"[\s-]+", "_", role.strip().lower())] = heading.strip()
    return chosen
