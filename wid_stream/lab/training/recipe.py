"""Every model, in the order in which they depend on each other."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from wid_neural.letters import Letters
from wid_neural.recognizer import NeuralRecognizer
from wid_neural.style import Style
from wid_stream.arrays import Floats
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.thresholds import save_thresholds, shipped_thresholds
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit
from wid_stream.errors import UserError
from wid_stream.ink.piece import Piece
from wid_stream.lab.training import backgrounds, fusion, recognizer, screen, style, thresholds
from wid_stream.lab.training.batches import Course
from wid_stream.lab.training.comparing import keep_for_comparison
from wid_stream.lab.training.export import export
from wid_stream.lab.training.hands import Hand, gather_hands, is_held_out
from wid_stream.lab.training.reading import read_pages
from wid_stream.lab.training.style_examples import COPIES, Examples, mildly_changed, widely_changed
from wid_stream.lab.training.style_prior import style_prior
from wid_stream.lab.trials import calibration_trials, weights_for
from wid_stream.plugin.discovery import Plugins
from wid_thesis import Thesis

UPDATES = {"recognizer": 22_000, "screen": 6_000, "style": 42_000, "robust": 20_000}
STAGES = (*UPDATES, "priors", "thesis", "gmm", "letters", "calibration", "thresholds")
ENOUGH_FOR_GRAPHEMES = 300  # writers: that recognizer needs the corpus read a second time
ONE_SITE_IN = 3  # for the matchers and recognizers that are not the default
MATCHERS = (*DEFAULT_MATCHERS, "gmm", "thesis")


class Recipe:
    """Writes into `out`. A stage that is not run leaves later ones to use the shipped model."""

    def __init__(
        self,
        corpus: Path,
        out: Path,
        stages: Collection[str],
        seed: int,
        effort: float,
        track: Callable[[range, str], Iterable[int]],
    ) -> None:
        self.out, self.stages, self.seed, self.effort, self.track = out, stages, seed, effort, track
        if not (hands := gather_hands(read_pages(corpus, Plugins(out), needs_text="recognizer" in stages))):
            raise UserError(f"{corpus} holds no handwriting that can be used")
        self.compared = keep_for_comparison(hands)
        kept_out = {hand.writer for hand in self.compared}
        self.everyone = [hand for hand in hands if hand.writer not in kept_out]

    def run(self) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        torch.set_num_threads(1)
        for stage in STAGES:
            if stage in self.stages:
                torch.manual_seed(self.seed)
                self.random = np.random.default_rng(self.seed)
                getattr(self, stage)()

    @cached_property
    def hands(self) -> list[Hand]:
        return [hand for hand in self.everyone if not is_held_out(hand.writer)] or self.everyone

    @cached_property
    def pieces(self) -> list[list[Piece]]:
        """The start of each writer's ink, read by the networks."""
        toolkit = Toolkit.choose(Plugins(self.out), ["style"])
        inks = [hand.passage(0, 400).drawn() for hand in self.hands if hand.characters > 100]
        pieces = [[each.piece for each in readings] for readings in read_whole(toolkit, inks) if len(readings) > 3]
        if not pieces:
            raise UserError("no writer has over 100 characters that read as handwriting: add ink, or raise --effort")
        return pieces

    @cached_property
    def alphabet(self) -> str:
        return backgrounds.small_letters(NeuralRecognizer(self.out).alphabet)

    def _course(self, stage: str) -> Course:
        return Course.of(
            UPDATES[stage], self.effort, self.seed, lambda updates: self.track(updates, f"Training {stage}")
        )

    @cached_property
    def everything(self) -> Toolkit:
        """Every shipped matcher side by side, so that the corpus is read once for them all."""
        return Toolkit.choose(Plugins(self.out), MATCHERS)

    @cached_property
    def sources(self) -> list[fusion.Source]:
        return self._read_sources(self.everything, self.everyone)

    def _read_sources(self, toolkit: Toolkit, hands: list[Hand]) -> list[fusion.Source]:
        sources = fusion.read_sources(toolkit, hands, self.seed)
        if sum(map(len, sources)) < 2:
            raise UserError(f"calibration needs four writers with over {fusion.LEAST_WRITTEN} characters of text each")
        return sources

    def _sources_for(self, toolkit: Toolkit) -> list[fusion.Source]:
        """The same writers for every choice of matchers."""
        spans = [self.everything.columns[MATCHERS.index(each.name)] for each in toolkit.matchers]
        columns = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        return [[fusion.narrowed(writer, columns) for writer in source] for source in self.sources]

    def _calibrated(self, toolkit: Toolkit, sources: list[fusion.Source], one_in: int) -> Floats:
        return weights_for(fusion.at_mock_sites(partial(calibration_trials, toolkit), sources, self.seed, one_in))

    def _save(self, name: str, arrays: backgrounds.Arrays) -> None:
        np.savez_compressed(self.out / f"{name}.npz", allow_pickle=False, **arrays)

    def recognizer(self) -> None:
        alphabet = recognizer.alphabet_of(self.hands)
        network = recognizer.train_recognizer(self.hands, alphabet, self._course("recognizer"))
        export(network, recognizer.examples(self.hands, self.random), self.out / "recognizer.onnx", alphabet=alphabet)

    def screen(self) -> None:
        network = screen.train_screen(self.hands, self._course("screen"))
        export(network, screen.examples(self.hands, self.random), self.out / "screen.onnx")

    def _hand_network(self, name: str, examples: Callable[[list[Hand], np.random.Generator], Examples]) -> None:
        network = style.train_style(partial(examples, self.hands), len(self.hands) * COPIES, self._course(name))
        export(network, examples(self.hands, self.random), self.out / f"{name}.onnx", **style.LAYOUT._asdict())

    def style(self) -> None:
        self._hand_network("style", mildly_changed)

    def robust(self) -> None:
        self._hand_network("robust", widely_changed)

    def priors(self) -> None:
        for network in Style(self.out).networks:
            self._save(network.name, style_prior(network, self.pieces, self.hands, self.random))

    def thesis(self) -> None:
        self._save("thesis", backgrounds.shape_prototypes(Thesis(self.out), self.pieces, self.alphabet, self.random))

    def gmm(self) -> None:
        self._save("gmm", backgrounds.background_mixture(self.pieces, self.random))

    def letters(self) -> None:
        self._save(
            "letters", backgrounds.learned_prototypes(Letters(self.out), self.pieces, self.alphabet, self.random)
        )

    def calibration(self) -> None:
        plugins = Plugins(self.out)
        default, graphemes = Toolkit.choose(plugins), Toolkit.choose(plugins, recognizer="graphemes")
        weights = {default.identity: self._calibrated(default, self._sources_for(default), 1)}
        for names in (*([name] for name in MATCHERS), [*DEFAULT_MATCHERS, "gmm"]):
            toolkit = Toolkit.choose(plugins, names)
            weights[toolkit.identity] = self._calibrated(toolkit, self._sources_for(toolkit), ONE_SITE_IN)
        # The corpus has no device's letters. They are taken to be worth as much as the network's.
        weights[Toolkit.choose(plugins, recognizer="device").identity] = weights[default.identity]
        some = self.everyone[:: len(self.everyone) // ENOUGH_FOR_GRAPHEMES or 1]
        weights[graphemes.identity] = self._calibrated(graphemes, self._read_sources(graphemes, some), ONE_SITE_IN)
        self._save("calibration", weights)

    def thresholds(self) -> None:
        toolkit = Toolkit.choose(Plugins(self.out))
        if (weights := trained_weights(toolkit, self.out)) is None:
            raise UserError("the thresholds need a calibration for these models: run the stage calibration first")
        measure = partial(thresholds.measure, toolkit, weights, general := shipped_thresholds())
        levels = thresholds.combined(fusion.at_mock_sites(measure, self._sources_for(toolkit), self.seed))
        save_thresholds(thresholds.thresholds_for(levels, general), self.out)
