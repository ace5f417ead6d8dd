"""Training from a user's folder of labelled ink."""

import unicodedata
from difflib import SequenceMatcher

import msgspec
import numpy as np
import pytest
from rig import real_page, run_command, save

from wid_stream import Ink, Stroke
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.calibration import CONDITIONS, trained_weights
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.lab.simulated import WORDS, SimulatedWriter
from wid_stream.lab.training.hands import gather_hands
from wid_stream.lab.training.page_units import as_recognized
from wid_stream.lab.training.reading import read_pages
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


def read_corpus(folder, needs_text=True):
    return read_pages(folder, Plugins(), needs_text)


def test_a_folder_is_a_corpus(corpus):
    hands = gather_hands(read_corpus(corpus))
    assert [(hand.writer, hand.texts) for hand in hands] == [
        (name, [LINE.translate(GREEK)] * 8) for name in ("Ελένη", "Νίκος")
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "what it says, in 3.txt"), (b"\xff\xfe", "UTF-8"), (b"a" * 201, "begin a new line")]
)
def test_a_bad_transcription_is_named(corpus, content, message):
    (corpus / "Νίκος/3.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_corpus(corpus)


@pytest.mark.train
def test_prototypes_follow_the_recognizers_alphabet(corpus, tmp_path):
    from wid_stream.lab.training import backgrounds, recognizer

    hands = gather_hands(read_corpus(corpus))
    alphabet = backgrounds.small_letters(recognizer.alphabet_of(hands) + "Δ7")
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
@pytest.mark.parametrize(("stage", "message"), [("calibration", "four writers"), ("recognizer", "no handwriting")])
def test_too_small_a_corpus_is_refused(corpus, tmp_path, stage, message):
    from wid_stream.lab.training.recipe import Recipe

    if stage == "recognizer":
        for path in corpus.glob("*/*"):
            path.unlink()
    with pytest.raises(UserError, match=message):
        Recipe(corpus, tmp_path / "models", [stage], 0, 0, lambda steps, _: steps).run()


def page_of(folder, lines, transcribe):
    """One long page by a third writer, with each line of the text on a line of ink."""
    writer, strokes = SimulatedWriter(2), []
    for number, line in enumerate(lines):
        strokes += [Stroke.through(stroke.points() + 400j * number) for stroke in writer.write(line)]
    save(folder / "Zoë/page.json", strokes)
    (folder / "Zoë/page.txt").write_text(transcribe(lines), encoding="utf-8")


LINES = [" ".join(np.random.default_rng(seed).choice(WORDS, 4)) for seed in range(16)]


def test_a_long_page_is_cut_at_its_lines_in_any_alphabet(tmp_path):
    page_of(tmp_path, LINES, lambda lines: "\r\n".join(lines).translate(GREEK))
    (page,) = read_corpus(tmp_path)
    assert [unit.text for unit in page.units] == [line.translate(GREEK) for line in LINES]


@pytest.mark.slow
def test_a_long_page_with_no_line_breaks_is_cut_where_the_recognizer_agrees(tmp_path):
    page_of(tmp_path, LINES, " ".join)
    (page,) = read_corpus(tmp_path)
    assert "".join(unit.text for unit in page.units).replace(" ", "") == "".join(LINES).replace(" ", "")
    assert len(page.units) > 5
    read = [as_recognized(Toolkit.choose(Plugins()), unit.trace) for unit in page.units]
    for unit, pieces in zip(page.units, read, strict=True):
        assert SequenceMatcher(None, unit.text, " ".join(each.text for each in pieces)).ratio() > 0.6


def test_only_the_recognizer_needs_transcriptions(corpus):
    for path in corpus.glob("*/*.txt"):
        path.unlink()
    hands = gather_hands(read_corpus(corpus, needs_text=False))
    assert [hand.characters for hand in hands] == pytest.approx([8 * len(LINE.replace(" ", ""))] * 2, rel=0.2)


@pytest.mark.train
@pytest.mark.shared
def test_worse_models_are_not_handed_over(tmp_path, capsys, monkeypatch):
    from wid_stream.lab.training.recipe import Recipe

    for writer in range(18):
        for page in range(3):
            save(tmp_path / f"ink/{writer}/{page}.json", real_page(writer, page))

    def lax(recipe):
        toolkit = Toolkit.choose(Plugins())
        weights = trained_weights(toolkit, None) + 8 * np.eye(4 * CONDITIONS)[-2 * CONDITIONS]
        np.savez(recipe.out / "calibration.npz", **{toolkit.identity: weights})

    monkeypatch.setattr(Recipe, "calibration", lax)
    words = ["train", tmp_path / "ink", "--only", "calibration", "--out", tmp_path / "models", "--data", tmp_path]
    ran = run_command(words, capsys, monkeypatch)
    assert (ran.status, "on 6 writers that were kept out" in ran.out, "to use them" in ran.out) == (1, True, False)
    assert "worse than those in use, by 'strangers named'" in ran.err
