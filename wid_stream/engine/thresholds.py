"""The numbers that decide an accusation. They ship beside the calibration, and a sitting pins them."""

from functools import cache
from pathlib import Path

import msgspec

from wid_stream.errors import UserError
from wid_stream.plugin.model_files import ModelFiles

FILE_NAME = "thresholds.json"


class Thresholds(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The bars that evidence must clear before the engine changes its mind about who is writing.

    A name ends in its unit. `llr` is a natural log-likelihood ratio: 4.6 makes one hand 100 times as likely as
    the other. `characters` are recognized characters, without spaces.
    """

    # Following a hand
    clearing_llr: float
    """A piece must speak for the present hand by this much to clear any earlier doubt."""
    least_doubt_llr: float
    """With less doubt than this in all, the doubted ink is not judged as a whole."""
    lasting_characters: int
    """Doubt that has lasted this long meets the lower, lasting bar."""
    longest_doubt_characters: int
    """A change is backdated no further than this."""
    least_reference_characters: int
    """The least earlier text to compare with. A few words do not show how a hand varies."""

    # Hand-overs in a session
    handover_llr: float
    """Evidence against the present hand that begins a new turn."""
    lasting_handover_llr: float
    """The same, for lasting doubt."""
    least_handover_characters: int
    """The least ink that can begin a new turn."""

    # Alerts on a claimed writer
    alarms_per_hour_at_even_odds: float
    """False alarms are modelled as this rate divided by the odds that an alert needs."""
    lasting_relief_llr: float
    """How much lower the bar for an alert is when doubt has lasted."""
    excused_llr: float
    """How much higher both bars are for ink in a new manner, or through a new capture."""
    least_alert_characters: int
    """The least ink that can raise an alert, or end an episode."""
    returning_llr: float
    """Evidence for the claimed writer that ends an episode."""
    opening_characters: int
    """A change within this many characters counts as one from the start."""
    least_unenrolled_characters: int
    """With no profile, this much ink stands for the claimed writer."""

    # Vouching for ink
    confirming_share: float
    """The part of the characters that must be verified for a watch to be `confirmed`."""
    reference_llr: float
    """Evidence for the claimed writer with which a stretch also becomes a reference for later ink."""
    verifying_llr: float
    """Evidence for the claimed writer that verifies a stretch."""
    least_verified_characters: int
    """A stretch is first checked at this length."""
    longest_check_characters: int
    """A stretch that is not verified by this length stays unverified."""

    # Comparing two inks
    same_hand_llr: float
    """From here up, two inks are by one hand."""
    different_hand_llr: float
    """From here down, they are by two."""
    least_compared_characters: int
    """With less than this on either side, a comparison decides nothing."""


@cache
def shipped_thresholds() -> Thresholds:
    """The thresholds that come with the package."""
    return trained_thresholds(None)


def trained_thresholds(models: Path | None) -> Thresholds:
    """The thresholds in a site's folder of models, or else the shipped ones."""
    (path,) = ModelFiles(Path(__file__).parent, models, FILE_NAME).paths
    try:
        return msgspec.json.decode(path.read_bytes(), type=Thresholds)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} cannot be used ({error}); run `wid-stream train --only thresholds`") from error


def save_thresholds(thresholds: Thresholds, models: Path) -> None:
    """Write them into a folder of models."""
    (models / FILE_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(thresholds)) + b"\n")
