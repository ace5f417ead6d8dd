"""What people decide about a watch's ink, which the watch must take into account from then on."""

import msgspec

from wid_stream.ink.stroke import Drawn


class Review(msgspec.Struct, frozen=True, tag=True):
    """A reviewer dismissed an alert, or took a dismissal back.

    A dismissed hand raises no further alert, but its ink stays unverified. A third hand raises a new one.
    """

    finding: int  # its count
    dismissed: bool


class MatchedSpotCheck(msgspec.Struct, frozen=True, tag=True):
    """The claimed writer wrote `sample` while watched, and it matches the strokes from `first` up to `stop`."""

    first: int
    stop: int
    sample: list[Drawn]


type WatchEvent = Review | MatchedSpotCheck
