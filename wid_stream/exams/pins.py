"""What a sitting fixes when it opens: its models, fit and thresholds, and the candidates' profiles."""

from collections.abc import Collection

import msgspec

from wid_stream import blobs
from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.db import adaptations, sittings
from wid_stream.db.samples import samples_of
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.engine.context import Context
from wid_stream.engine.enrollment import find_styles
from wid_stream.engine.gallery import Gallery, Profile, SiteFit
from wid_stream.engine.policy import Policy
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.writers.galleries import WRITERS_AT_ONCE
from wid_stream.writers.installation import Installation


class PinnedSettings(msgspec.Struct):
    """The part of a pin that can be read whatever models are installed."""

    recognizer: str
    matchers: list[str]
    identity: str  # every model's name and version
    policy: Policy


class Pin(PinnedSettings):
    """All that a sitting's ink is judged with, apart from the profiles."""

    fit: SiteFit
    weights: Floats

    @classmethod
    def of(cls, gallery: Gallery, policy: Policy) -> Pin:
        """Pin this gallery's models, fit and calibration."""
        toolkit = gallery.toolkit
        if gallery.weights is None:
            raise UserError(f"{toolkit.name} is not calibrated, and could raise no alert; run `wid-stream calibrate`")
        matchers = [matcher.name for matcher in toolkit.matchers]
        return cls(toolkit.recognizer.name, matchers, toolkit.identity, policy, gallery.fit, gallery.weights)


def pinned_settings(site: Installation, sitting: int) -> PinnedSettings | None:
    """The models and thresholds that a sitting pinned, once it has been opened."""
    with site.store.registry.reading() as connection:
        stored = sittings.pin_of(connection, sitting)
    return blobs.load(stored, PinnedSettings) if stored else None


def pinned_context(site: Installation, sitting: int) -> Context:
    """What a sitting's ink is judged against. Only its candidates are in the gallery, so nobody else can be named.

    If the pinned models are no longer the installed ones, the sitting is first pinned anew.
    """
    if not (context := _stored_context(site, sitting)):
        _pin_anew(site, sitting)
        context = _stored_context(site, sitting)
    if not context:
        raise UserError("another process pinned this sitting to other models; give every worker the same ones")
    return context


def _stored_context(site: Installation, sitting: int) -> Context | None:
    """None if the pin was made with models that are not installed."""
    with site.store.registry.reading() as connection:
        stored, stored_profiles = sittings.pin_of(connection, sitting), sittings.pinned_profiles(connection, sitting)
    if not stored:
        raise UserError("a sitting was deleted before the last of its ink was read")
    if not (toolkit := _pinned_toolkit(site, sitting, blobs.load(stored, PinnedSettings))):
        return None
    pin = blobs.load(stored, Pin)
    # A stored profile holds the key that its writer had then, which a merge may have changed.
    profiles = [
        msgspec.structs.replace(blobs.load(profile, Profile), writer=writer) for writer, profile in stored_profiles
    ]
    return Context(Gallery.empty(toolkit, pin.fit, pin.weights).updated(profiles), pin.policy)


def _pinned_toolkit(site: Installation, sitting: int, pinned: PinnedSettings) -> Toolkit | None:
    """None if its models are no longer there."""
    try:
        toolkit = Toolkit.choose(site.plugins, pinned.matchers, pinned.recognizer)
    except UserError:  # one of its plugins is gone
        return None
    with site.store.registry.reading() as connection:
        key = adaptations.pinned_by(connection, sitting)
        if key and (files := adaptations.files_of(connection, key)) is not None:
            toolkit = toolkit.adapted(key, files)
    return toolkit if toolkit.identity == pinned.identity else None


def _pin_anew(site: Installation, key: int) -> None:
    """Pin the models in use, with the sitting's own settings and the ink that was enrolled in time for it."""
    with site.store.rebuilding:
        galleries, old = site.galleries(), pinned_settings(site, key)
        with site.store.registry.reading() as connection:
            sitting, seats = sittings.by_key(connection, key), sittings.seats(connection, key)
        if not (old and sitting) or _pinned_toolkit(site, key, old):  # another process was first
            return
        galleries.rebuild()
        tolerated = {
            name: getattr(old.policy, name) for name in ("sufficiency", "stranger_rate", "false_alarms_per_hour")
        }
        pin = Pin.of(galleries.only([]), msgspec.structs.replace(site.policy, **tolerated))
        profiles: dict[int, bytes | None] = {}
        for batch in in_batches([seat for seat in seats.values() if seat.has_profile], WRITERS_AT_ONCE):
            profiles |= _profiles_as_enrolled(site, sitting, batch, pin.weights)
        with site.store.editing() as edit:
            if sittings.by_key(edit.connection, key):
                sittings.store_pin(edit, key, blobs.dump(pin), galleries.toolkit.adaptation)
                sittings.store_profiles(edit, profiles)
                sittings.add_history(edit, key, "change models", f"from {old.identity} to {pin.identity}")
                edit.record("change models", detail=sitting.name)


def _profiles_as_enrolled(
    site: Installation, sitting: Sitting, seats: Collection[Seated], weights: Floats
) -> dict[int, bytes | None]:
    """By watch. A candidate whose samples of that time have all been removed is left with no profile."""
    galleries = site.galleries()
    blank, samples = galleries.blank(weights), galleries.samples_of([seat.writer for seat in seats])
    tasks = {}
    for seat in seats:
        with site.store.registry.reading() as connection:
            enrolled = samples_of(connection, seat.writer)
        in_time = {each.id for each in enrolled if each.enrolled_at <= seat.watched_since(sitting)}
        if own := [sample for key, sample in samples.get(seat.writer, {}).items() if key in in_time]:
            tasks[seat.watch] = find_styles(blank, seat.writer, own)
    built = dict(zip(tasks, blank.run_batched(tasks.values()), strict=True))
    return {seat.watch: blobs.dump(built[seat.watch]) if seat.watch in built else None for seat in seats}
