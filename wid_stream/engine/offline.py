"""Drives the engine over finished ink, as the daemon would over live ink."""

from collections.abc import Sequence

from msgspec.structs import replace

from wid_stream.engine.advance import Job, advance
from wid_stream.engine.analysis import read_sums
from wid_stream.engine.context import Context
from wid_stream.engine.outcomes import Decision, Fault, Finding
from wid_stream.engine.session import Session
from wid_stream.engine.watch import Watch
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Drawn


def run_offline(
    context: Context, inks: Sequence[Sequence[Drawn]], claimed: int | None = None
) -> list[list[Decision | Finding]]:
    """Each ink's decisions and, given a `claimed` writer, findings, in order.

    The last is always the final decision. Under a claim it carries the coverage of the whole ink.
    """
    sessions = _session_jobs(context, inks)
    if claimed is None:
        advance(sessions)
        return [_timeline(session) for session in sessions]
    watches = [Watch(claimed) for _ in inks]
    watch_jobs = [_whole_job(watch, context, ink) for watch, ink in zip(watches, inks, strict=True)]
    advance(watch_jobs + sessions)
    timelines = []
    for watch, watch_job, session in zip(watches, watch_jobs, sessions, strict=True):
        *earlier, final = _timeline(watch_job, session)
        timelines.append([*earlier, replace(final, coverage=watch.coverage)])
    return timelines


def _session_jobs(context: Context, inks: Sequence[Sequence[Drawn]]) -> list[Job]:
    if not context.one_writer:
        return [_whole_job(Session(), context, ink) for ink in inks]
    # No hand-over can change how the ink is cut, so it is all read first, which is faster.
    sessions = map(Session.holding, read_sums(context.gallery.toolkit, inks))
    return [Job(session, context, [], rest_at=len(ink)) for session, ink in zip(sessions, inks, strict=True)]


def _whole_job(stream: Session | Watch, context: Context, ink: Sequence[Drawn]) -> Job:
    return Job(stream, context, list(enumerate(ink)), rest_at=len(ink))


def _timeline(*jobs: Job) -> list[Decision | Finding]:
    timeline = []
    for job in jobs:
        for outcome in job.outcomes:
            if isinstance(outcome, Fault):
                raise UserError(outcome.detail)
            if isinstance(outcome, Decision | Finding):
                timeline.append(outcome)
    return sorted(timeline, key=lambda outcome: outcome.stop)
