"""What a site tolerates, and the bars that follow from it. docs/accuracy.md says how they were chosen."""

from math import log

import msgspec

from wid_stream.engine.thresholds import Thresholds, shipped_thresholds

# Of strangers, about STRANGER_TAIL / odds reach given odds of being one enrolled writer.
STRANGER_TAIL = 0.011


class Policy(msgspec.Struct, frozen=True):
    """A site's settings for deciding, with the thresholds that came with its models."""

    sufficiency: int = 160
    stranger_rate: float = 0.005
    false_alarms_per_hour: float = 1 / 300
    thresholds: Thresholds = msgspec.field(default_factory=shipped_thresholds)

    @property
    def naming_threshold(self) -> float:
        """The log odds that a name needs. They never fall below even, so that at most one writer can reach them."""
        return max(log(STRANGER_TAIL / self.stranger_rate), 0.0)

    @property
    def alarm_threshold(self) -> float:
        """The log-likelihood ratio against a claimed writer that raises an alert."""
        return log(self.thresholds.alarms_per_hour_at_even_odds / self.false_alarms_per_hour)

    @property
    def lasting_alarm_threshold(self) -> float:
        """The same, for doubt that has lasted."""
        return self.alarm_threshold - self.thresholds.lasting_relief_llr
