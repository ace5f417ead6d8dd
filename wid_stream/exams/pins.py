"""What a sitting fixes when it opens: its models, fit, thresholds and the candidates' profiles."""

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.arrays import Floats
from wid_stream.db.schema import sittings, watches
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Gallery, Profile, SiteFit
from wid_stream.engine.policy import Policy
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.writers.installation import Installation


class Pin(msgspec.Struct):
    recognizer: str
    matchers: list[str]
    identity: str
    policy: Policy
    fit: SiteFit
    weights: Floats

    @classmethod
    def of(cls, gallery: Gallery, policy: Policy) -> "Pin":
        toolkit = gallery.toolkit
        if gallery.weights is None:
            raise UserError(f"{toolkit.name} is not calibrated, and could raise no alert; run `wid-stream calibrate`")
        matchers = [matcher.name for matcher in toolkit.matchers]
        return cls(toolkit.recognizer.name, matchers, toolkit.identity, policy, gallery.fit, gallery.weights)


def pinned_context(site: Installation, sitting: int) -> Context:
    """Only the sitting's own candidates are in its gallery, so nobody else can be named."""
    rows = site.store.registry.rows
    if not (found := rows(sql.select(sittings.c.name, sittings.c.pinned).where(sittings.c.id == sitting))):
        raise UserError("a sitting was deleted before the last of its ink was read")
    name, pinned = found[0]
    pin = blobs.load(pinned, Pin)
    toolkit = Toolkit.choose(site.plugins, pin.matchers, pin.recognizer)
    if toolkit.identity != pin.identity:
        raise UserError(f"the sitting {name!r} was opened with other models ({pin.identity}); its ink is kept unread")
    stored = rows(sql.select(watches.c.writer_id, watches.c.profile).where(watches.c.sitting_id == sitting))
    profiles = [Profile(writer, blobs.load(profile, Profile).styles) for writer, profile in stored if profile]
    return Context(Gallery.empty(toolkit, pin.fit, pin.weights).updated(profiles), pin.policy)
