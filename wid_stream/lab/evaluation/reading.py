"""Recognizes ink once, so that any number of matchers can then measure the same pieces."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wid_stream.batches import in_batches
from wid_stream.cores import in_threads
from wid_stream.engine.analysis import Recognition, recognize_whole
from wid_stream.engine.kinds import kinds_of
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.toolkit import BATCH, Toolkit
from wid_stream.engine.traits import Traits
from wid_stream.errors import InkError
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Drawn
from wid_stream.lab.corpus import read_packed
from wid_stream.lab.evaluation.documents import Document, Split, Warn, load_documents, middle, spread
from wid_stream.lab.training.hands import gather_hands
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.roles import Matcher
from wid_stream.writers.galleries import Progress

Text = list[Piece]

INDEPENDENT_CHARACTERS = 80_000  # about as many as the thesis's prototypes came from


class Writer(NamedTuple):
    name: str
    enrolled: list[Text]
    probed: list[list[Text]]  # for each document, an excerpt of each length


class Analyser:
    def __init__(self, plugins: Plugins, recognizer: str, progress: Progress, warn: Warn) -> None:
        self.plugins, self.progress, self.warn = plugins, progress, warn
        self._toolkit = Toolkit.choose(plugins, (), recognizer)

    def toolkit(self, matchers: Sequence[Matcher]) -> Toolkit:
        """For `statistics_of`."""
        return replace(self._toolkit, matchers=tuple(matchers))

    def writers(self, splits: Sequence[Split], lengths: Sequence[int]) -> list[Writer]:
        """An excerpt is read by itself, as it would be if nothing else had been written."""

        def read(batch: list[Split]) -> list[Writer]:
            enrolled = self._texts([document.strokes for split in batch for document in split.enrolled])
            probed = iter(self._excerpts([document for split in batch for document in split.probed], lengths))
            return [
                Writer(name, list(filter(None, islice(enrolled, len(own)))), list(islice(probed, len(probes))))
                for name, own, probes in batch
            ]

        found: list[Writer] = []
        for batch in in_threads(read, self.progress(list(in_batches(splits, 4)), "Reading")):
            for writer in batch:
                if writer.enrolled:
                    found.append(writer)
                else:
                    self.warn(f"{writer.name} is left out: the files to enroll hold no handwriting")
        if len(found) < 2:
            raise InkError("an evaluation needs at least two writers, each with two files of handwriting")
        return found

    def independent(self, source: Path) -> list[Text]:
        """Ink of other writers, to learn prototypes from. A packed corpus gives a little of every writer."""
        if source.is_dir():
            inks = [each.strokes for own in load_documents(self.plugins, source).values() for each in own]
        else:
            hands = gather_hands(read_packed(source))
            inks = [hand.passage(0, INDEPENDENT_CHARACTERS / len(hands)).drawn() for hand in hands]
        batches = self.progress(list(in_batches(inks, BATCH)), "Reading the independent writers")
        return [text for texts in in_threads(lambda batch: list(self._texts(batch)), batches) for text in texts]

    def _texts(self, inks: Sequence[Sequence[Drawn]]) -> Iterator[Text]:
        return map(_text, recognize_whole(self._toolkit, inks))

    def _excerpts(self, documents: Sequence[Document], lengths: Sequence[int]) -> list[list[Text]]:
        texts: dict[tuple[int, int, int], Text] = {}  # by document and range of strokes
        wanted = []
        whole = recognize_whole(self._toolkit, [each.strokes for each in documents if each.shares is None])
        for index, (_, strokes, shares) in enumerate(documents):
            if shares is None:
                shares = np.zeros(len(strokes))
                for each in (recognitions := next(whole)):
                    numbers = [number for number, _ in each.strokes]
                    shares[numbers] = spread(len(each.piece.letters), each.piece.trace)
                texts[index, 0, len(strokes)] = _text(recognitions)
            wanted.append([(index, *middle(shares, length)) for length in lengths])
        unread = sorted({key for keys in wanted for key in keys} - texts.keys(), key=lambda key: key[2] - key[1])
        texts.update(zip(unread, self._texts([documents[i].strokes[a:b] for i, a, b in unread]), strict=True))
        return [[texts[key] for key in keys] for keys in wanted]


def _text(recognitions: Sequence[Recognition]) -> Text:
    return [each.piece for each in recognitions if each.piece.letters]


def scratch_copies(pieces: Sequence[Piece]) -> list[Piece]:
    """What a matcher leaves on a piece is too large to keep for a whole corpus."""
    copies = list(map(copy, pieces))
    for piece in copies:
        piece.features = dict(piece.features)
    return copies


def statistics_of(toolkit: Toolkit, text: Text) -> list[Statistic]:
    statistics = [row for batch in in_batches(text, BATCH) for row in toolkit.measure(scratch_copies(batch))]
    kinds = kinds_of(piece.letters for piece in text)
    return [
        Statistic(kind, len(piece.letters), row, Traits.of(piece))
        for piece, kind, row in zip(text, kinds, statistics, strict=True)
    ]
