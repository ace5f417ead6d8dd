"""Who each row of an office's list is about, from its ids and names together."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wid_stream.db.writers import clean_name
from wid_stream.errors import UserError
from wid_stream.tables import Row, Table
from wid_stream.tables.cells import whole_number
from wid_stream.tables.headings import numbered
from wid_stream.writers.roster import Roster, check_intact

PERSONS = ("candidate", "writer", "student", "pupil", "learner", "participant")
IDS = numbered(*PERSONS, "exam", "examination", "matriculation", "registration", "admission", "roll", "index")
WRITER_HEADINGS = (
    *("candidate", "writer", *IDS, "student", "pupil", "learner", "participant"),
    *("id", "id number", "id no", "user id", "sis user id", "sis id", "uln", "upn", "matrikelnummer", "matricule"),
    *(*(f"{person} name" for person in PERSONS), "full name", "name", "display name", "sortable name"),
    *("username", "login", "email", "email address"),
)
NAME_PARTS = {
    "first_name": (
        *("first name", "first names", "forename", "forenames", "given name", "given names", "first"),
        *("legal forename", "legal first name", "student first name", "preferred forename", "preferred name"),
        *("vorname", "prénom", "voornaam"),
    ),
    "last_name": (
        *("last name", "surname", "family name", "last", "legal surname", "legal last name", "student last name"),
        *("preferred surname", "nachname", "familienname", "nom", "achternaam"),
    ),
}


class Listed(NamedTuple):
    """The person in a row. `name` is empty if the row has none."""

    row: Row
    name: str
    enrolled: bool


def people_in(table: Table, role: str, roster: Roster) -> Iterator[Listed]:
    """Each row's person, from the columns of `role` and the parts of a name. A faulty row is told to the table."""
    matches: list[tuple[Row, dict[str, str], dict[str, str]]] = []
    for row in table.rows:
        spellings = _spellings(table, row, role)
        try:
            found = {column: writer for column, text in spellings.items() if (writer := roster.match(text))}
            if len(writers := dict.fromkeys(found.values())) > 1:
                raise UserError(f"it names both {' and '.join(map(repr, writers))}; choose the column that counts")
            matches.append((row, spellings, found))
        except UserError as error:
            table.faults.append(f"{row.where}: {error}")
    # Someone who is not enrolled goes by the column that the others were found by.
    uses = Counter(column for _, _, found in matches for column in found)
    taken = {writer for _, _, found in matches for writer in found.values()}
    for row, spellings, found in matches:
        if found or not spellings:
            yield Listed(row, next(iter(found.values()), ""), bool(found))
            continue
        try:
            name = clean_name(whole_number(spellings[max(spellings, key=uses.__getitem__)]))
            check_intact(name)
            _check_near(table, row, list(spellings.values()), roster, taken)
        except UserError as error:
            table.faults.append(f"{row.where}: {error}")
        else:
            yield Listed(row, name, False)


def _spellings(table: Table, row: Row, role: str) -> dict[str, str]:
    """Each way in which the row may name its person, keyed by the column, the most telling first."""
    texts = dict(zip(table.columns.get(role, ()), row.values.get(role, ()), strict=False))
    first, last = row.cell("first_name"), row.cell("last_name")
    # Beside a column for one part of a name, "Name" is the other part, unless it holds both.
    plain = next((column for column in texts if column.lower() == "name"), None)
    if plain and bool(first) != bool(last) and (first or last).casefold() not in texts[plain].casefold().split():
        first, last = first or texts.pop(plain), last or texts.pop(plain)
    texts["first and last name"] = f"{first} {last}".strip()
    texts["last and first name"] = f"{last} {first}" if first and last else ""
    return {column: text for column, text in texts.items() if text}


def _check_near(table: Table, row: Row, texts: list[str], roster: Roster, taken: set[str]) -> None:
    """Refuse a likely misspelling, and note a possible one. A writer who has a row of their own is not meant."""
    for text in texts:
        if (suspicion := roster.suspect(text)) and suspicion.writer not in taken:
            raise UserError(f"{text!r} is not enrolled but {suspicion.writer!r} is; {suspicion.cause}")
    for text in texts:
        if (writer := roster.resembling(text)) and writer not in taken:
            table.notes.append(f"{row.where}: is {text!r} meant to be {writer!r}?")
            return
