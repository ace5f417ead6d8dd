"""Training from a user's folder of labelled ink."""

import unicodedata

import msgspec
import numpy as np
import pytest

from wid_stream import Ink
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.lab.corpus import read_corpus
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.lab.training.hands import gather_hands
from wid_stream.plugin.discovery import Plugins
from wid_thesis import Thesis

LINE = "the old boats had bread"
GREEK = str.maketrans("abdehlorst", "άβδεηλωρςτ")


@pytest.fixture
def corpus(tmp_path):
    for seed, name in enumerate(("Ελένη", "Νίκος")):
        writer, folder = SimulatedWriter(seed), tmp_path / "ink" / name
        folder.mkdir(parents=True)
        for line in range(8):
            (folder / f"{line}.json").write_bytes(msgspec.json.encode(Ink(writer.write(LINE))))
            decomposed = unicodedata.normalize("NFD", LINE.translate(GREEK))
            (folder / f"{line}.txt").write_text(decomposed + "\r\n", encoding="utf-8-sig")
    return tmp_path / "ink"


def test_a_folder_is_a_corpus(corpus):
    hands = gather_hands(read_corpus(corpus))
    assert [(hand.writer, hand.texts) for hand in hands] == [
        (name, [LINE.translate(GREEK)] * 8) for name in ("Ελένη", "Νίκος")
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "write what it says in 3.txt"), (b"\xff\xfe", "UTF-8"), (b"a" * 201, "split it")]
)
def test_a_bad_transcription_is_named(corpus, content, message):
    (corpus / "Νίκος/3.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_corpus(corpus)


@pytest.mark.train
def test_prototypes_follow_the_recognizers_alphabet(corpus, tmp_path):
    from wid_stream.lab.training import backgrounds, reader

    hands = gather_hands(read_corpus(corpus))
    alphabet = backgrounds.small_letters(reader.alphabet_of(hands) + "Δ7")
    assert alphabet == "άβδεηλρςτω"
    assert backgrounds.small_letters(" ДЖ1") == "ДЖ"

    readings = read_whole(Toolkit.choose(Plugins(), ["thesis"]), [hand.trace.drawn() for hand in hands])
    writers = [[each.piece for each in own] for own in readings]
    for piece in writers[0] + writers[1]:
        piece.letters = [letter._replace(symbol=letter.symbol.translate(GREEK)) for letter in piece.letters]
    model = backgrounds.shape_prototypes(Thesis(), writers, alphabet, np.random.default_rng(0))
    np.savez(tmp_path / "thesis.npz", **model)
    greek = Thesis(tmp_path)
    assert "".join(greek.alphabet) == alphabet
    counted = sum(letter.symbol in alphabet for piece in writers[0] for letter in piece.letters)
    assert greek.statistic(writers[0]).sum() == pytest.approx(counted)


@pytest.mark.train
@pytest.mark.parametrize(("stage", "message"), [("calibration", "four writers"), ("reader", "no labelled ink")])
def test_too_small_a_corpus_is_refused(corpus, tmp_path, stage, message):
    from wid_stream.lab.training.recipe import Recipe

    if stage == "reader":
        for path in corpus.glob("*/*"):
            path.unlink()
    with pytest.raises(UserError, match=message):
        Recipe(corpus, tmp_path / "models", 0, 0, lambda steps, _: steps).run([stage])
