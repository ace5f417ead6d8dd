"""Notices a pen's id that differs from a real one only as people mistype it."""

from collections.abc import Iterable, Set


def likely_meant(typed: Iterable[str], real: Set[str]) -> dict[str, str]:
    """For each typed id that is not real, a real one that differs only in letter case or punctuation."""
    by_spelling = {_loosely(pen): pen for pen in sorted(real)}
    return {
        pen: by_spelling[_loosely(pen)] for pen in typed if pen and pen not in real and _loosely(pen) in by_spelling
    }


def hint(typed: str, meant: str) -> str:
    """What to tell whoever typed it."""
    return f"No pen {typed} has been seen, but {meant} has. A pen's id must match exactly, or its ink is not counted."


def _loosely(pen: str) -> str:
    return "".join(filter(str.isalnum, pen.casefold()))
