"""Outcomes as the messages that consumers read. They hold writers' keys until `named` is applied."""

from collections.abc import Mapping
from typing import Any

import msgspec

from wid_stream.engine.outcomes import Decision, Finding
from wid_stream.wire import iso_time

type Body = dict[str, Any]

LATE = 60.0  # seconds between writing and arriving


def verdict(decision: Decision, pen: str, session: str, now: float) -> Body:
    """The message for a decision."""
    candidates = [
        {"writer": each.writer, "score": round(each.score, 4), "probability": round(each.probability, 6)}
        for each in decision.candidates
    ]
    body = {
        "id": f"{pen}/{session}/{decision.count}",
        "pen": pen,
        "session": session,
        "turn": decision.turn,
        "state": decision.state,
        "writer": decision.writer,
        "probability": None if decision.writer is None else candidates[0]["probability"],
        "characters": decision.characters,
        "strokes": [decision.first, decision.stop],
        "final": decision.final,
        "time": iso_time(now),
        "candidates": candidates,
        "tied": decision.tied,
    }
    if decision.coverage is not None:
        body["coverage"] = msgspec.to_builtins(decision.coverage)
    return body


def alert(finding: Finding, watch: int | str, pen: str, session: str, now: float) -> Body:
    """The message for a finding."""
    return {
        "id": f"{watch}/{finding.count}",
        "alert": finding.kind,
        "pen": pen,
        "session": session,
        "claimed": finding.claimed,
        "likely": finding.likely,
        "strength": round(finding.strength, 2),
        "manner": finding.manner,
        "notes": list(finding.notes),
        "strokes": [finding.first, finding.stop],
        "time": iso_time(now),
    }


def is_late(written: float | None, received: float) -> bool:
    """Whether ink arrived too long after its writing to count as live."""
    return written is not None and received - written > LATE


def timing(written: float | None, received: float) -> Body:
    """The fields that say when a message's ink was written."""
    return {"late": is_late(written, received), "written": None if written is None else iso_time(written)}


def named(body: Body, names: Mapping[int, str]) -> Body:
    """The message with names in place of keys. A writer who has been erased since is named nowhere."""
    body = body | {role: names.get(body[role]) for role in ("writer", "claimed", "likely") if role in body}
    if "tied" in body:
        body["tied"] = [names[writer] for writer in body["tied"] if writer in names]
    if "candidates" in body:
        body["candidates"] = [named(each, names) for each in body["candidates"] if each["writer"] in names]
        if body["writer"] is None:
            unnamed = {"identified": "unknown", "provisional": "insufficient"}
            body |= {"state": unnamed.get(body["state"], body["state"]), "probability": None}
    return body
