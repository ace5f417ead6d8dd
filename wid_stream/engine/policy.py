"""What a site tolerates, and the thresholds that follow from it. docs/accuracy.md says how they were chosen."""

from math import log

import msgspec

# Of strangers, about STRANGER_TAIL / odds reach given odds of being one enrolled writer.
STRANGER_TAIL = 0.015
# The rate of false alarms is taken to fall as ALARM_TAIL / odds: a model, which a rehearsal checks on site.
ALARM_TAIL = 0.61


class Policy(msgspec.Struct, frozen=True):
    sufficiency: int = 160
    stranger_rate: float = 0.005
    false_alarms_per_hour: float = 1 / 300

    @property
    def naming_threshold(self) -> float:
        """In log odds. It never falls below even, so that at most one writer can pass it."""
        return max(log(STRANGER_TAIL / self.stranger_rate), 0.0)

    @property
    def alarm_threshold(self) -> float:
        return log(ALARM_TAIL / self.false_alarms_per_hour)
