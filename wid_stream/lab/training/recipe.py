"""Every model, in the order in which they depend on each other."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from wid_neural.letters import Letters
from wid_neural.recognizer import NeuralRecognizer
from wid_neural.style import Style
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit
from wid_stream.errors import UserError
from wid_stream.ink.piece import Piece
from wid_stream.lab.corpus import read_corpus
from wid_stream.lab.training import backgrounds, fusion, reader, screen, style
from wid_stream.lab.training.export import export
from wid_stream.lab.training.hands import Hand, gather_hands
from wid_stream.lab.training.network import Track
from wid_stream.lab.trials import Writer, calibrate
from wid_stream.plugin.discovery import Plugins
from wid_thesis import Thesis

UPDATES = {"reader": 22_000, "screen": 6_000, "style": 42_000}
STAGES = (*UPDATES, "thesis", "gmm", "letters", "calibration")


class Recipe:
    """Writes into `out`. A stage that is not run leaves later ones to use the shipped model."""

    def __init__(
        self, corpus: Path, out: Path, seed: int, effort: float, track: Callable[[range, str], Iterable[int]]
    ) -> None:
        self.corpus, self.out, self.seed, self.effort, self.track = corpus, out, seed, effort, track

    def run(self, stages: Collection[str]) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        torch.set_num_threads(1)
        for stage in STAGES:
            if stage in stages:
                torch.manual_seed(self.seed)
                self.random = np.random.default_rng(self.seed)
                getattr(self, stage)()

    @cached_property
    def everyone(self) -> list[Hand]:
        if not (hands := gather_hands(read_corpus(self.corpus))):
            raise UserError(f"{self.corpus} holds no labelled ink that can be used")
        return hands

    @cached_property
    def hands(self) -> list[Hand]:
        return [hand for hand in self.everyone if not hand.held_out] or self.everyone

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

    def _course(self, stage: str) -> tuple[int, np.random.Generator, Track]:
        return (
            max(round(UPDATES[stage] * self.effort), 1),
            self.random,
            lambda updates: self.track(updates, f"Training {stage}"),
        )

    def _sources(self, toolkit: Toolkit) -> list[list[Writer]]:
        if sum(map(len, sources := fusion.read_writers(toolkit, self.everyone, self.random))) < 2:
            raise UserError(f"calibration needs four writers with over {2 * fusion.PASSAGE} characters of text each")
        return sources

    def _save(self, name: str, arrays: backgrounds.Arrays) -> None:
        np.savez_compressed(self.out / f"{name}.npz", allow_pickle=False, **arrays)

    def reader(self) -> None:
        alphabet = reader.alphabet_of(self.hands)
        network = reader.train_reader(self.hands, alphabet, *self._course("reader"))
        export(network, reader.examples(self.hands, self.random), self.out / "reader.onnx", alphabet=alphabet)

    def screen(self) -> None:
        network = screen.train_screen(self.hands, *self._course("screen"))
        export(network, screen.examples(self.hands, self.random), self.out / "screen.onnx")

    def style(self) -> None:
        network = style.train_style(self.hands, *self._course("style"))
        export(network, style.examples(self.hands, self.random), self.out / "style.onnx")
        self._save("style", backgrounds.style_prior(Style(self.out), self.pieces))

    def thesis(self) -> None:
        self._save("thesis", backgrounds.shape_prototypes(Thesis(self.out), self.pieces, self.alphabet, self.random))

    def gmm(self) -> None:
        self._save("gmm", backgrounds.background_mixture(self.pieces, self.random))

    def letters(self) -> None:
        self._save(
            "letters", backgrounds.learned_prototypes(Letters(self.out), self.pieces, self.alphabet, self.random)
        )

    def calibration(self) -> None:
        plugins, names = Plugins(self.out), (*DEFAULT_MATCHERS, "thesis")
        everything = Toolkit.choose(plugins, names)
        sources = self._sources(everything)
        choices: list[Sequence[str]] = [DEFAULT_MATCHERS, *([name] for name in names)]
        weights = {}
        for choice in choices:
            toolkit = Toolkit.choose(plugins, choice)
            columns = np.r_[tuple(everything.columns[names.index(name)] for name in choice)]
            narrowed = [[fusion.narrowed(writer, columns) for writer in writers] for writers in sources]
            weights[toolkit.identity] = calibrate(toolkit, fusion.mock_sites(narrowed, self.random))
        # The corpus has no device's letters. They are taken to be worth as much as the network's.
        weights[Toolkit.choose(plugins, recognizer="device").identity] = weights[Toolkit.choose(plugins).identity]
        toolkit = Toolkit.choose(plugins, recognizer="graphemes")
        weights[toolkit.identity] = calibrate(toolkit, fusion.mock_sites(self._sources(toolkit), self.random))
        self._save("calibration", weights)
