"""Drives the engine over finished ink, as the daemon would over live ink."""

from collections.abc import Sequence

from wid_stream.engine.advance import Job, advance
from wid_stream.engine.context import Context
from wid_stream.engine.outcomes import Decision, Fault, Finding
from wid_stream.engine.session import Session
from wid_stream.engine.watch import Watch
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Drawn


def run_offline(
    context: Context, inks: Sequence[Sequence[Drawn]], claimed: int | None = None
) -> list[list[Decision | Finding]]:
    """Each ink's decisions and, given a `claimed` writer, findings, in order. The last is always the final decision."""
    jobs = [[Job(Session(), context, list(enumerate(ink)), len(ink))] for ink in inks]
    for own in jobs if claimed else ():
        own.insert(0, Job(Watch(claimed or 0), context, own[0].strokes, own[0].rest_at))
    advance([job for own in jobs for job in own])
    timelines = []
    for own in jobs:
        outcomes = [outcome for job in own for outcome in job.outcomes]
        for fault in outcomes:
            if isinstance(fault, Fault):
                raise UserError(fault.detail)
        timelines.append(
            sorted((each for each in outcomes if isinstance(each, Decision | Finding)), key=lambda each: each.stop)
        )
    return timelines
