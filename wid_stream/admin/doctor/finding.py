"""What a check comes to."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    state: Literal["ok", "warning", "fault"]
    detail: str


def ok(detail: str) -> Finding:
    return Finding("ok", detail)


def warning(detail: str) -> Finding:
    return Finding("warning", detail)


def fault(detail: str) -> Finding:
    return Finding("fault", detail)
