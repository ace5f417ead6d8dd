"""What the tests of sittings share."""

import time

from wid_stream.db import schema
from wid_stream.exams.report import seat_report, sitting_report


def write_plan(tmp_path, candidates):
    rows = "".join(f"{name},p{number},A{number}\n" for number, name in enumerate(candidates))
    (plan := tmp_path / "plan.csv").write_text(f"candidate,pen,seat\n{rows}", encoding="utf-8")
    return plan


def open_sitting(command, tmp_path, candidates, *options):
    assert command("sitting", "create", "exam", write_plan(tmp_path, candidates), *options).status == 0
    assert command("sitting", "open", "exam").status == 0


def backdate(site, seconds):
    """As if the sitting had opened that long ago. Returns when."""
    opened = time.time() - seconds
    with site.store.editing() as edit:
        edit.connection.execute(schema.sittings.update().values(opened_at=opened))
        edit.connection.execute(schema.placements.update().values(since=opened))
    return opened


def states(site):
    return {seat.candidate: seat.state for seat in sitting_report(site, "exam").seats}


def alerts(site):
    seats = sitting_report(site, "exam").seats
    return {seat.candidate: [(each.alert, each.likely) for each in seat.alerts] for seat in seats if seat.alerts}


def seat_of(site, candidate):
    return seat_report(site, "exam", candidate)


def questions(site, candidate):
    return " ".join(question.text for question in seat_of(site, candidate).questions)
