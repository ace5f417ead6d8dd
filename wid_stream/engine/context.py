"""What a stream of ink is judged against."""

from dataclasses import dataclass

from wid_stream.engine.gallery import Gallery
from wid_stream.engine.policy import Policy
from wid_stream.engine.thresholds import Thresholds


@dataclass(frozen=True, slots=True)
class Context:
    """The enrolled writers and the rules for one stream of ink."""

    gallery: Gallery
    policy: Policy
    pool: frozenset[int] | None = None  # the only writers who may be named; None means everyone
    one_writer: bool = False  # for finished ink: look for no change of hand, and decide only at the end
    transcribe: bool = False

    @property
    def thresholds(self) -> Thresholds:
        """The numbers that decide a hand-over, an alert or a comparison."""
        return self.policy.thresholds
