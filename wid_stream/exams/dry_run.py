"""The check of a seat plan before a sitting is made from it."""

import msgspec

from wid_stream.db import sittings, writers
from wid_stream.db.placements import pens_in_use
from wid_stream.db.seen_pens import known_pens
from wid_stream.engine.manners import Manner, lacking
from wid_stream.exams import mistyped_pens
from wid_stream.exams.error_rates import Forecast, forecast
from wid_stream.exams.seat_plan import SeatPlan
from wid_stream.exams.sittings import name_fault
from wid_stream.writers.installation import Installation
from wid_stream.writers.manners import enrolled_manners


class PlanCheck(msgspec.Struct, kw_only=True):
    """All that should be known of a sitting before it is made."""

    candidates: int
    faults: list[str]  # each must be mended first
    warnings: list[str]  # about pens
    unknown: list[str]  # not enrolled, so watched only for a change of hand
    thin: list[str]  # with less than a full profile, so more likely to draw a false alarm
    lacking: dict[Manner, list[str]]  # for each manner, the enrolled candidates whose profile does not cover it
    forecast: Forecast


def check_plan(site: Installation, name: str, plan: SeatPlan, hours: float) -> PlanCheck:
    """Check a sitting's name and plan against the site as it is now."""
    pens = [seat.pen for seat in plan.seats]
    with site.store.registry.reading() as connection:
        fault, in_use = name_fault(name, sittings.find(connection, name)), pens_in_use(connection)
    warnings = [mistyped_pens.hint(*pair) for pair in mistyped_pens.likely_meant(pens, known_pens(site.store)).items()]
    if taken := [pen for pen in pens if pen in in_use]:
        warnings.append(
            f"In use in an open sitting or a live enrollment, which must end before this one opens: {', '.join(taken)}."
        )
    return PlanCheck(
        candidates=len(plan.seats),
        faults=[fault, *plan.faults] if fault else plan.faults,
        warnings=warnings,
        unknown=plan.unknown,
        thin=plan.thin,
        lacking=_lacking(site, plan),
        forecast=forecast(site, len(plan.seats), hours),
    )


def _lacking(site: Installation, plan: SeatPlan) -> dict[Manner, list[str]]:
    enrolled = {seat.candidate for seat in plan.seats} - set(plan.unknown)
    names = {key: name for key, name in writers.names(site.store).items() if name in enrolled}
    gaps = {names[key]: lacking(own) for key, own in enrolled_manners(site, names).items()}
    return {manner: sorted(name for name in gaps if manner in gaps[name]) for manner in Manner}
