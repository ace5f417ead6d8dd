"""The example's reader, which is fine-tuned on one writer's pages."""

from difflib import SequenceMatcher
from importlib import import_module

import pytest
from rig import ROOT, SHARED, ZOE, page_by

from wid_stream import Stroke, UserError
from wid_stream.lab.corpus import read_packed

pytestmark = pytest.mark.train


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return import_module("writer_recognizer")


def unmatched(text, truth):
    matcher = SequenceMatcher(None, text.replace(" ", ""), truth.replace(" ", ""), autojunk=False)
    return sum(max(b - a, d - c) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal")


def test_the_network_in_floats_reads_as_the_shipped_one_does(example):
    pieces = example.SITE.read(page_by(ZOE))
    shipped = " ".join(piece.text for piece in pieces)
    assert unmatched(example.read(pieces), shipped) < 0.02 * len(shipped)
    assert example.read([]) == ""


def test_a_page_that_cannot_be_learned_from_is_refused_by_name(example):
    pieces = example.SITE.read(page_by(ZOE, 20))
    for ink, text, cause in (
        (pieces, " \n", "needs both"),
        ([], "ink", "needs both"),
        (pieces, "ink" * 99, "too long"),
    ):
        with pytest.raises(UserError, match=f"1.json: .*{cause}"):
            example.adapt([example.Page("1.json", ink, text)])


@pytest.mark.shared
def test_four_pages_cut_the_errors_on_a_writers_other_pages(example):
    corpus = list(read_packed(SHARED / "corpora" / "iam-dev.npz"))
    pages = []
    for page in (each for each in corpus if each.writer == corpus[0].writer):
        ink = [Stroke.through(points) for unit in page.units for points in unit.trace.strokes()]
        pages.append(example.Page("page", example.SITE.read(ink), " ".join(unit.text for unit in page.units)))
    generic, adapted = (
        sum(unmatched(example.read(page.pieces, adaptation), page.text) for page in pages[4:])
        for adaptation in (None, example.adapt(pages[:4]))
    )
    assert adapted < 0.85 * generic
