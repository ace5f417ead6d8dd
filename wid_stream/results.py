"""Verdicts and alerts as Python objects. docs/protocol.md explains each field."""

from collections.abc import Mapping
from typing import Any

import msgspec

from wid_stream.engine import reports
from wid_stream.engine.coverage import Coverage
from wid_stream.engine.outcomes import Decision, Finding, State


class Candidate(msgspec.Struct, frozen=True):
    """An enrolled writer, and how well the ink matches them. A higher score is a better match."""

    writer: str
    score: float
    probability: float


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Who wrote one turn, as far as its ink shows. `writer` is None unless somebody is named."""

    id: str
    pen: str
    session: str
    turn: int
    state: State
    writer: str | None
    probability: float | None
    characters: int
    strokes: tuple[int, int]
    final: bool
    time: str
    candidates: list[Candidate]
    tied: list[str]
    coverage: Coverage | None = None  # only in the final verdict under a claim


class Alert(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A sign that the hand is not the claimed writer's, or is theirs again."""

    id: str
    alert: str
    pen: str
    session: str
    claimed: str | None
    likely: str | None
    strength: float
    manner: str | None
    notes: list[str]
    strokes: tuple[int, int]
    time: str


def verdict_from(decision: Decision, pen: str, session: str, names: Mapping[int, str], now: float) -> Verdict:
    """What the daemon would publish for this decision."""
    return msgspec.convert(reports.named(reports.verdict(decision, pen, session, now), names), Verdict)


def alert_from(finding: Finding, pen: str, session: str, names: Mapping[int, str], now: float) -> Alert:
    """What the daemon would publish for this finding."""
    body = reports.alert(finding, f"{pen}/{session}/watch", pen, session, now)
    return msgspec.convert(reports.named(body, names), Alert)


def as_json(result: msgspec.Struct) -> dict[str, Any]:
    """A result in the form that it has in JSON."""
    fields: dict[str, Any] = msgspec.to_builtins(result)
    return fields
