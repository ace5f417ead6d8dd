"""How often the watch is wrong: as measured for the manual, and at this site's rehearsals."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from wid_stream.db import sittings
from wid_stream.engine.policy import Policy
from wid_stream.exams.pins import pinned_settings
from wid_stream.exams.report import SittingReport, sitting_report
from wid_stream.writers.installation import Installation

LIMITS = (
    "These rates come from public collections of handwriting, under the default settings. Nobody in them sat an exam "
    "or imitated another's hand, and the thresholds were chosen on the same writers, so a real exam may do worse. "
    "An injury, haste, another pen, or a change between print and joined writing can each raise an alert."
)


class Measurement(msgspec.Struct, frozen=True):
    """The watch's errors on one collection of handwriting, in percent. docs/exams.md has the same figures."""

    ink: str
    writers: int
    honest_alerted: float
    stand_ins_caught: float


class Rehearsed(NamedTuple):
    """The alerts that honest candidates drew, and for how long they were monitored in all."""

    alerts: int
    hours: float

    @property
    def rate(self) -> float:
        """False alarms for each candidate and hour."""
        return self.alerts / self.hours

    @property
    def highest_rate(self) -> float:
        """The one-sided 95% limit of a Poisson mean, by Wilson and Hilferty's approximation."""
        count = self.alerts + 1
        return float(count * (1 - 1 / (9 * count) + 1.645 / (3 * count**0.5)) ** 3 / self.hours)

    def describe(self) -> str:
        """What was counted."""
        return (
            f"{self.alerts} alert{'s' * (self.alerts != 1)} in {self.hours:g} monitored hour{'s' * (self.hours != 1)}"
        )


class Forecast(msgspec.Struct):
    """The false alarms to expect in a sitting, and where the figures come from."""

    low: float
    high: float
    source: Literal["rehearsals", "manual"]
    text: str


@cache
def measurements() -> list[Measurement]:
    """The measurements that come with the shipped models."""
    return msgspec.json.decode(Path(__file__).with_name("measured.json").read_bytes(), type=list[Measurement])


def rehearsed(site: Installation, models: str, policy: Policy) -> Rehearsed | None:
    """The total over the closed rehearsals that are still kept, and that were opened with these models and settings."""
    with site.store.registry.reading() as connection:
        closed = [each for each in sittings.listing(connection) if each.rehearsal and each.closed_at]
    alike = [
        sitting_report(site, each.name)
        for each in closed
        if (pin := pinned_settings(site, each.id)) and (pin.identity, pin.policy) == (models, policy)
    ]
    # A rehearsal that was pinned anew has alerts from other models.
    reports = [report for report in alike if all(act.action != "change models" for act in report.history)]
    hours = round(sum(report.monitored_hours for report in reports), 2)
    return Rehearsed(sum(report.alerts for report in reports), hours) if hours else None


def forecast(site: Installation, candidates: int, hours: float) -> Forecast:
    """From this site's rehearsals if it has any that apply, or else from the manual's measurements."""
    lead = f"False alarms to expect in {hours:g} hour{'s' * (hours != 1)}"
    if found := rehearsed(site, site.toolkit().identity, site.policy):
        low, high = (round(rate * candidates * hours, 1) for rate in (found.rate, found.highest_rate))
        basis = f"This site's rehearsals had {found.describe()}."
        return Forecast(low, high, "rehearsals", f"{lead}: {low:g}, and with 95% confidence at most {high:g}. {basis}")
    shares = [each.honest_alerted for each in measurements()]
    # The longest of those measurements lasted about an hour.
    low, high = (round(share / 100 * candidates * max(hours, 1), 1) for share in (min(shares), max(shares)))
    basis = (
        f"In the manual's measurements, {min(shares):g}% to {max(shares):g}% of honest writers drew an alert within "
        "about an hour. This site has no rehearsal with these models and settings, and only one can show its own rate."
    )
    return Forecast(low, high, "manual", f"{lead}: {low:g} to {high:g}. {basis}")


def rehearsal_outcome(report: SittingReport) -> str:
    """The rate of false alarms that a rehearsal measured, in words."""
    if not report.monitored_hours:
        return "The rehearsal has no monitored time yet."
    found = Rehearsed(report.alerts, report.monitored_hours)
    return (
        f"{found.describe()}. If everyone was honest, false alarms come at {found.rate:.3g} an hour for each "
        f"candidate, and with 95% confidence at no more than {found.highest_rate:.3g}."
    )
