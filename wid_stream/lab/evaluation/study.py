"""One folder of writers, read once and then put to any number of setups."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from wid_stream.engine.calibration import trained_weights
from wid_stream.lab.evaluation.documents import Warn, load_documents, split_documents
from wid_stream.lab.evaluation.figures import Figures, figures_of
from wid_stream.lab.evaluation.reading import Analyser, Writer
from wid_stream.lab.evaluation.runs import Run
from wid_stream.lab.evaluation.setups import Setups
from wid_stream.lab.evaluation.shares import Share
from wid_stream.lab.methods.bench import Bench, Contest
from wid_stream.lab.methods.options import Options
from wid_stream.site import Site


class Results(msgspec.Struct):
    source: str
    writers: int
    enrolled_files: int
    probed_files: int
    lengths: list[int]
    stranger_rate: float
    matchers: list[Figures]
    letters: dict[str, Share]  # each letter alone under `thesis`, best first


class Study:
    def __init__(
        self, site: Site, source: Path, enroll: int | None, lengths: Sequence[int], independent: Path | None, warn: Warn
    ) -> None:
        self.site, self.source, self.enroll, self.lengths = site, source, enroll, sorted(set(lengths))
        self.analyser = Analyser(site.plugins, site.settings.recognizer, site.progress, warn)
        self.setups = Setups(
            self.analyser, lambda: [text for own in self.writers for text in own.enrolled], independent
        )

    @cached_property
    def writers(self) -> list[Writer]:
        splits = split_documents(load_documents(self.site.plugins, self.source), self.enroll, self.analyser.warn)
        return self.analyser.writers(splits, self.lengths)

    @cached_property
    def letter_contest(self) -> Contest:
        thesis = self.setups.prototype_matcher("thesis")
        bench = Bench.of(thesis, self.writers)
        variant = self.setups.workshop(thesis).variant("thesis", Options(), lambda: bench.enrolled)
        return Contest(bench, variant)

    def run(self, setup: str) -> Run:
        toolkit = self.analyser.toolkit(self.setups.matchers(setup))
        writers = self.site.progress(self.writers, f"Measuring {setup}")
        return Run(toolkit, trained_weights(toolkit, self.site.settings.models), self.site.policy, writers)

    def results(self, setups: Sequence[str]) -> Results:
        for setup in setups:
            self.setups.check(setup)
        names = [writer.name for writer in self.writers]
        return Results(
            str(self.source),
            len(names),
            sum(len(writer.enrolled) for writer in self.writers),
            sum(len(writer.probed) for writer in self.writers),
            self.lengths,
            self.site.policy.stranger_rate,
            [figures_of(setup, self.run(setup), names, self.lengths) for setup in dict.fromkeys(setups)],
            {power.letter: power.top1 for power in self.letter_contest.letter_powers},
        )
