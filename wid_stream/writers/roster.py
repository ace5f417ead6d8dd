"""Matches a name or an id, as an office spells it, to an enrolled writer."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from wid_stream.db.writers import clean_name
from wid_stream.errors import UserError
from wid_stream.tables.cells import whole_number

# The last is Turkish: its capital I is the dotless i's, where elsewhere it is the dotted one's.
SAME_CHARACTER = str.maketrans("\u2018\u2019\u02bc`\u2010\u2011\u2013\u0131", "''''---i")
WITHOUT_STROKE = str.maketrans("łøđħ", "lodh")
CODE_PAGES = (
    "utf-8",
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 852, 866, 874, 932, 936, 949, 950)),
    "mac_roman",
)
ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
GROUPED = re.compile(r"\d+(?:[.,' ]\d+)*")
LEAST_LIKENESS, MOST_COMPARED = 0.85, 30


class Suspicion(NamedTuple):
    """A writer who is very likely meant by a text that does not match them."""

    writer: str
    cause: str


class Roster:
    """The names of the enrolled. `match` says what is certain, `suspect` what is likely, `resembling` what may be."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._alike = self._index(lambda name: [loosely(name)])

    def match(self, name: str) -> str | None:
        """The writer with this name, whatever its letter case, spacing and Unicode form, or as `Lee, Ann`."""
        name = clean_name(name)
        if name in self.names:
            return name
        alike = self._alike.get(loosely(name)) or self._alike.get(whole_number(name), [])
        if len(alike) > 1:
            raise UserError(f"{name!r} could be {' or '.join(map(repr, alike))}")
        return alike[0] if alike else None

    def suspect(self, name: str) -> Suspicion | None:
        """The writer whose name a spreadsheet, an encoding or a keyboard has probably bent into this one."""
        return next(self._suspicions(name), None)

    def resembling(self, name: str) -> str | None:
        """A writer whose name differs by a slip of the keys or a middle name. Ids all resemble one another."""
        if any(map(str.isdigit, name)):
            return None
        words = _words(name)
        sharing = sorted((self._by_word.get(word, []) for word in words), key=len)
        best, likeness = None, LEAST_LIKENESS
        for writer in [writer for writers in sharing for writer in writers[:MOST_COMPARED]][:MOST_COMPARED]:
            theirs = _words(writer)
            if min(len(words), len(theirs)) > 1 and (set(words) <= set(theirs) or set(theirs) <= set(words)):
                return writer
            if (ratio := SequenceMatcher(None, " ".join(words), " ".join(theirs)).ratio()) >= likeness:
                best, likeness = writer, ratio
        return best

    def _suspicions(self, name: str) -> Iterator[Suspicion]:
        if GROUPED.fullmatch(name):
            for writer in self._by_number.get(re.sub(r"\D", "", whole_number(name)).lstrip("0"), ()):
                zeros = "dropped the zeros" if writer.startswith("0") else "changed the number"
                yield Suspicion(writer, f"a spreadsheet may have {zeros}")
        garbled = "the file's encoding has garbled it, so save it as xlsx, or as CSV in UTF-8"
        for page in () if name.isascii() else CODE_PAGES:
            with suppress(UnicodeError):
                for writer in self._alike.get(loosely(name.encode("cp1252").decode(page)), ()):
                    yield Suspicion(writer, garbled)
        for writer in self._by_letters.get(_letters(name), ()):
            yield Suspicion(writer, "spell it so or, if this is someone else, add something that tells them apart")

    def _index(self, keys: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in self.names:
            for key in keys(name):
                index[key].append(name)
        return index

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        return self._index(lambda name: [name.lstrip("0")] if name.isdecimal() else [])

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        return self._index(lambda name: filter(None, [_letters(name)]))

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        return self._index(_words)


def check_intact(name: str) -> None:
    """Refuse text from which the name cannot be had back."""
    if ROUNDED.fullmatch(name):
        raise UserError(f"a spreadsheet has rounded the id {name!r}; format the column as text, and fill it in again")
    if re.fullmatch(r"#[A-Z/0]+[!?]?|#{3,}", name):
        raise UserError(f"{name!r} is a spreadsheet's error, and no name")
    if re.search(r"\ufffd|\?[\w?]|\w\?", name):
        raise UserError(f"the file's encoding has lost letters of {name!r}; save it as xlsx, or as CSV in UTF-8")


def loosely(name: str) -> str:
    """What all the certain spellings of a name have in common."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(SAME_CHARACTER).replace("i\u0307", "i")
    visible = "".join(each for each in folded if unicodedata.category(each) != "Cf")
    family, comma, given = visible.partition(",")
    return " ".join((f"{given} {family}" if comma and "," not in given else visible).split())


def _words(name: str) -> list[str]:
    """In the order of the alphabet, without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", loosely(name)).translate(WITHOUT_STROKE).replace("'", "")
    return sorted(re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each))))


def _letters(name: str) -> str:
    """The order of words counts in an id: 1-2 is not 2-1."""
    return re.sub(r"[\W_]", "", loosely(name)) if any(map(str.isdigit, name)) else " ".join(_words(name))
