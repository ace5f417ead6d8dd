"""Tries each way of adapting on writers that it kept out, and offers the best one that really helps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from wid_neural.style import Style
from wid_stream.arrays import Floats
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Gallery
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.lab.adaptation.back_end import adapted_back_end
from wid_stream.lab.adaptation.enrolled_ink import LEAST_WRITTEN, SiteWriter, read_enrolled
from wid_stream.lab.adaptation.recalibration import corrected, no_laxer
from wid_stream.lab.outcomes import Differences, Outcome, differences, outcomes_at
from wid_stream.lab.training.hands import hand_of_pieces
from wid_stream.lab.trials import MockSite, Trial, Writer, gallery_for, trials_at
from wid_stream.writers.adapted import AdaptedModels
from wid_stream.writers.installation import Installation

FEWEST_WRITERS, FEWEST_FOR_THE_NETWORK = 12, 30
MOST_DOUBTFUL = 0.25  # of the writers
FOLDS = 3
TRAINING_LIBRARIES = ("torch", "onnx", "onnxscript")
TRIAL_KEY = 1  # of an adaptation that is only measured


class Attempt(NamedTuple):
    """One way of adapting, and how it did against the installed models on writers that it had not learned from."""

    tunes_network: bool
    measured: Differences
    weights: Floats

    @property
    def name(self) -> str:
        """What it changes."""
        return f"{'network, ' * self.tunes_network}back end and calibration"

    def objection(self) -> str | None:
        """Why it is not to be used."""
        named, strangers = self.measured.named, self.measured.strangers
        if loss := strangers if strangers.change > 0 else self.measured.sure_loss():
            return f"{loss.measure!r} went from {loss.before.percent}% to {loss.after.percent}%"
        return None if named.low > 0 else "no more writers were named than chance explains"


@dataclass
class Proposal:
    """What adapting found: `models` to switch to, or else why it `declined`."""

    writers: int
    notes: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    models: AdaptedModels | None = None
    declined: str | None = None


class _Fold(NamedTuple):
    """Mock sites that probe one share of the writers, under models that have learned only from the others."""

    sites: list[tuple[MockSite, Gallery]]
    trials: list[Trial]


def propose(site: Installation, tune_network: bool = True) -> Proposal:
    """Adapt the installed models to the enrolled ink, and measure the result. The site is not changed."""
    galleries = site.galleries_of(site.installed_toolkit())
    galleries.rebuild()
    if (weights := galleries.only([]).weights) is None:
        raise UserError(f"{galleries.toolkit.name} is not calibrated; run `wid-stream calibrate` first")
    everyone, doubtful = read_enrolled(site, galleries.fullest(), np.random.default_rng(0))
    proposal = Proposal(len(everyone))
    if doubtful:
        proposal.notes.append(f"writers left out, as their ink may be wrongly labelled: {doubtful}")
    if doubtful > max(MOST_DOUBTFUL * (len(everyone) + doubtful), 1):
        proposal.declined = (
            f"{doubtful} writers have a sample that is unlike their others, or seem to be enrolled twice. "
            "The console's Writers page marks them: mend those first"
        )
    elif len(everyone) < FEWEST_WRITERS:
        proposal.declined = (
            f"only {len(everyone)} writers have {LEAST_WRITTEN} characters or more that can be used, "
            f"and it takes {FEWEST_WRITERS} to tell whether adapting helps"
        )
    else:
        _Adapter(site, galleries.toolkit, weights, everyone).complete(proposal, tune_network)
    return proposal


@dataclass(frozen=True)
class _Adapter:
    site: Installation
    installed: Toolkit
    weights: Floats
    everyone: list[SiteWriter]

    def complete(self, proposal: Proposal, tune_network: bool) -> None:
        """Add the attempts, and the models of the best one or the reason for having none."""
        if tune_network and (hindrance := self._hindrance_to_tuning()):
            proposal.notes.append(f"the network is left as it is: {hindrance}")
            tune_network = False
        plain = [each.for_trials() for each in self.everyone]
        before = [self._outcomes(self._fold(index, self.installed, plain), self.weights) for index in range(FOLDS)]
        proposal.attempts = [self._attempt(tunes, before) for tunes in sorted({False, tune_network})]
        if helpful := [each for each in proposal.attempts if not each.objection()]:
            best = max(helpful, key=lambda each: each.measured.named.change)
            samples = {sample: writer.key for writer in self.everyone for sample in writer.samples}
            files, _ = self._learn(range(len(self.everyone)), best.tunes_network)
            proposal.models = AdaptedModels(files, best.weights, samples, best.name)
        else:
            proposal.declined = "; ".join(f"with the {each.name}, {each.objection()}" for each in proposal.attempts)

    def _hindrance_to_tuning(self) -> str | None:
        if not isinstance(self.installed.matchers[0], Style):
            return "the first matcher is not `style`"
        if len(self.everyone) < FEWEST_FOR_THE_NETWORK:
            return f"that takes {FEWEST_FOR_THE_NETWORK} writers"
        return None if all(map(find_spec, TRAINING_LIBRARIES)) else "that takes the extra `train`"

    def _attempt(self, tunes_network: bool, before: list[list[Outcome]]) -> Attempt:
        folds = []
        for index in self.site.progress(range(FOLDS), "Measuring on writers that were kept out"):
            others = [place for place in range(len(self.everyone)) if place % FOLDS != index]
            files, writers = self._learn(others, tunes_network)
            folds.append(self._fold(index, self.installed.adapted(TRIAL_KEY, files), writers))

        def calibrated_on(indices: Sequence[int]) -> Floats:
            trials = [trial for index in indices for trial in folds[index].trials]
            weights = corrected(self.weights, trials, len(self.everyone) * len(indices) // FOLDS)
            after = [outcome for index in indices for outcome in self._outcomes(folds[index], weights)]
            return no_laxer(weights, [outcome for index in indices for outcome in before[index]], after)

        after = []
        for index, fold in enumerate(folds):
            after += self._outcomes(fold, calibrated_on([other for other in range(FOLDS) if other != index]))
        measured = differences([outcome for own in before for outcome in own], after)
        return Attempt(tunes_network, measured, calibrated_on(range(FOLDS)))

    def _learn(self, places: Sequence[int], tunes_network: bool) -> tuple[dict[str, bytes], list[Writer]]:
        """Model files that have learned from these writers, and everyone's statistics under them."""
        files = self._tuned_network(places) if tunes_network else {}
        toolkit = self.installed.adapted(TRIAL_KEY, files) if files else None
        writers = [each.for_trials(toolkit) for each in self.everyone]
        return files | adapted_back_end(self.installed, [writers[place] for place in places]), writers

    def _tuned_network(self, places: Sequence[int]) -> dict[str, bytes]:
        from wid_stream.lab.training import tuning  # needs torch

        style, random = self.installed.matchers[0], np.random.default_rng(0)
        assert isinstance(style, Style)
        installed = style.networks[0]
        hands = [hand_of_pieces([each.piece for each in self.everyone[place].pieces]) for place in places]
        network = tuning.tuned(installed, hands, random, lambda updates: self.site.progress(updates, "Training"))
        return {f"{installed.name}.onnx": tuning.exported(network, installed, hands, random)}

    def _fold(self, index: int, toolkit: Toolkit, writers: list[Writer]) -> _Fold:
        """Each writer who was kept out is enrolled once and a stranger once. The others are always enrolled."""
        kept_out = writers[index::FOLDS]
        others = [writer for place, writer in enumerate(writers) if place % FOLDS != index]
        sites = [MockSite(kept_out[half::2], kept_out[1 - half :: 2], np.inf, others) for half in (0, 1)]
        pairs = [(site, gallery_for(toolkit, site)) for site in sites]
        return _Fold(pairs, [trial for site, gallery in pairs for trial in trials_at(site, gallery)])

    def _outcomes(self, fold: _Fold, weights: Floats) -> list[Outcome]:
        contexts = [(site, Context(gallery.edition(0, weights), self.site.policy)) for site, gallery in fold.sites]
        return [outcome for site, context in contexts for outcome in outcomes_at(site, context)]
