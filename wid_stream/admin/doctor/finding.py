"""What a check comes to."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """One line of the doctor's report."""

    state: Literal["ok", "warning", "fault"]
    detail: str


def ok(detail: str) -> Finding:
    """Something that was checked, and works."""
    return Finding("ok", detail)


def warning(detail: str) -> Finding:
    """Something to look at, which does not fail the check."""
    return Finding("warning", detail)


def fault(detail: str) -> Finding:
    """Something to mend, which makes `doctor` exit with 1."""
    return Finding("fault", detail)
