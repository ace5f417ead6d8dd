"""A sitting's report as a spreadsheet."""

from wid_stream.exams.alerts import Episode
from wid_stream.exams.report import SeatReport, SittingReport
from wid_stream.tables import spreadsheet_csv

SEAT_COLUMNS = (
    *("seat", "candidate", "pen", "state", "has_profile", "characters", "strokes", "flagged_strokes"),
    *("monitored_minutes", "unmonitored_minutes", "remark"),
)
ALERT_COLUMNS = (
    *("alert", "likely", "raised", "returned", "review", "note", "reviewer"),
    *("strength", "standing", "spot_check"),
)
FURTHER_COLUMNS = "alert_remarks", "verified", "contradicted", "unverified", "unread_strokes", "questions", "history"


def as_csv(report: SittingReport) -> bytes:
    """A row for each seat, and one more for each of its alerts after the first."""
    header = [*SEAT_COLUMNS, "alert_id", *ALERT_COLUMNS, *FURTHER_COLUMNS]
    rows = [_cells(report, seat, alert) for seat in report.seats for alert in seat.alerts or (None,)]
    return spreadsheet_csv(header, [[row.get(name) for name in header] for row in rows])


def _cells(report: SittingReport, seat: SeatReport, alert: Episode | None) -> dict[str, object]:
    """A row with an alert has the seat and pen of that time."""
    cells: dict[str, object] = {name: getattr(seat, name) for name in (*SEAT_COLUMNS, "unread_strokes")}
    cells |= {name: getattr(seat.coverage, name) for name in ("verified", "contradicted", "unverified")}
    cells["questions"] = " ".join(question.text for question in seat.questions)
    acts = sorted([*report.history, *seat.history], key=lambda act: act.time)
    cells["history"] = " | ".join(act.describe() for act in acts)
    if alert:
        cells |= {name: getattr(alert, name) for name in (*ALERT_COLUMNS, "seat", "pen")}
        cells |= {"alert_id": alert.id, "alert_remarks": " ".join(alert.remarks)}
    return cells
