"""What Prometheus is told. Nothing here names a pen or a writer."""

from collections.abc import Callable
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from wid_stream.daemon.status import DriftCause
from wid_stream.engine.outcomes import FindingKind, State

disable_created_metrics()  # type: ignore[no-untyped-call]


ALERTS = (*get_args(FindingKind.__value__), "seat_swap")
REFUSALS = (
    *("bad_pen", "bad_message", "bad_stroke", "too_large", "session_ended", "conflict", "shared_pen"),
    *("too_fast", "too_far_ahead", "too_many_sessions", "overloaded", "misrouted", "plugin_failed", "set_aside"),
)


class Metrics:
    """The daemon's counters, which any thread may add to."""

    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"wid_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *buckets: float) -> Histogram:
            return Histogram(f"wid_{name}", meaning, buckets=buckets, registry=registry)

        self.strokes = counter("strokes", "Strokes stored")
        self.repeats = counter("repeats", "Strokes that had been stored already")
        self.gaps = counter("gaps", "Gaps that the analysis went on without")
        self.refusals = counter("refusals", "Ink that was refused or not read", "cause")
        self.slowed = counter("slowed_beats", "Beats without intake, because the analysis was far behind")
        self.verdicts = counter("final_verdicts", "Final verdicts", "state")
        self.alerts = counter("alerts", "Alerts", "kind")
        self.drift = Gauge("wid_drift", "1 while this sign of drift is seen", ["cause"], registry=registry)
        self.lag = histogram(
            "lag_seconds", "From a stroke's arrival to the end of its analysis", 0.1, 0.25, 0.5, 1, 2.5, 10, 60
        )
        self.time_to_verdict = histogram(
            "time_to_verdict_seconds", "From the first stroke to a name or `unknown`", 5, 10, 20, 40, 80, 160, 320, 640
        )
        # Every series begins at 0: Prometheus sees no rise in one that begins at 1.
        for labelled, labels in (
            (self.verdicts, get_args(State.__value__)),
            (self.alerts, ALERTS),
            (self.refusals, REFUSALS),
        ):
            for label in labels:
                labelled.labels(label)
        for cause in get_args(DriftCause.__value__):
            self.drift.labels(cause)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        """Add a value that is read whenever Prometheus asks."""
        Gauge(f"wid_{name}", meaning, registry=self.registry).set_function(read)
