"""What a watch remembers of its episodes, so that a review or a spot check can act on them later."""

import msgspec

from wid_stream.engine.statistic import Statistic, by_kind

MOST_REMEMBERED = 4  # of each: ended episodes, dismissed hands, and ink from spot checks


class Episodes(msgspec.Struct):
    """The other hand's ink in the latest episodes, each under the count of the finding that began it."""

    ended: dict[int, list[Statistic]] = {}
    dismissed: dict[int, list[Statistic]] = {}
    cleared: list[list[Statistic]] = []  # ink that a spot check showed to be the claimed writer's

    @property
    def tolerated_ink(self) -> list[Statistic]:
        """Ink in the hands that a reviewer has dismissed."""
        return [statistic for ink in self.dismissed.values() for statistic in ink]

    @property
    def cleared_ink(self) -> list[Statistic]:
        """Ink in the manners that spot checks have shown to be the claimed writer's."""
        return [statistic for ink in self.cleared for statistic in ink]

    def end(self, finding: int, ink: list[Statistic]) -> None:
        """Remember an episode that is over."""
        _remember(self.ended, finding, ink)

    def review(self, finding: int, dismissed: bool) -> None:
        """Begin to tolerate an episode's hand, or cease to."""
        source, target = (self.ended, self.dismissed) if dismissed else (self.dismissed, self.ended)
        if finding in source:
            _remember(target, finding, source.pop(finding))

    def clear(self, findings: set[int], sample: list[Statistic]) -> None:
        """Count a spot check's sample, and the episodes that it matched, as the claimed writer's."""
        ink = list(sample)
        for finding in sorted(findings):
            ink += self.ended.pop(finding, []) + self.dismissed.pop(finding, [])
        self.cleared = [*self.cleared, by_kind(ink)][-MOST_REMEMBERED:]


def _remember(episodes: dict[int, list[Statistic]], finding: int, ink: list[Statistic]) -> None:
    episodes[finding] = ink
    if len(episodes) > MOST_REMEMBERED:
        del episodes[next(iter(episodes))]
