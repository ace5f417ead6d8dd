"""Behaviour that only real handwriting can show."""

import numpy as np
import pytest
from format_writers import WRITERS
from rig import SHARED, drawn, enroll_pages, real_page, save, site_at

from wid_stream.db import writers
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.context import Context
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.policy import Policy
from wid_stream.engine.statistic import Kind
from wid_stream.ink.stroke import Drawn, Stroke
from wid_stream.lab.corpus import read_packed
from wid_stream.lab.training.hands import gather_hands, is_held_out
from wid_stream.plugin.ink_files import read_ink

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def real_site(tmp_path_factory):
    site = site_at(tmp_path_factory.mktemp("real"))
    for writer in range(6):
        enroll_pages(site, f"w{writer}", [real_page(writer, page) for page in range(4)])
    return site


@pytest.mark.parametrize("name", WRITERS)
def test_every_text_format_names_the_same_writer(real_site, tmp_path, name):
    page, clock = [], 0
    for stroke in real_page(2, 6):
        page.append(Stroke(stroke.x, stroke.y, [clock := clock + 10 for _ in stroke.x], [1.0] * len(stroke.x)))
    (tmp_path / name).write_bytes(WRITERS[name](page))
    files = [read_ink(path, plugins=real_site.plugins) for path in (tmp_path / name, save(tmp_path / "own.json", page))]
    context = Context(real_site.galleries().current(), Policy(), one_writer=True)
    (converted,), (native,) = run_offline(context, [file.drawn for file in files])
    assert converted.writer == native.writer
    assert writers.names(real_site.store)[converted.writer] == "w2"


def test_enrollment_warns_of_an_odd_sample_and_of_a_second_name(real_site):
    mixed = enroll_pages(real_site, "mixed", [*(real_page(10, page) for page in range(3)), real_page(11, 0)])
    assert [warning.message.split(" is ")[0] for warning in mixed.warnings] == ["page 3"]
    again = enroll_pages(real_site, "again", [real_page(0, page) for page in (4, 5)])
    assert "enrolled already, as 'w0'" in again.warnings[0].message


def test_capitals_and_figures_never_count_against_a_writer(tmp_path):
    """With writers whom no network was trained on."""
    site, others = site_at(tmp_path), {}
    pages = read_packed(SHARED / "corpora" / "unipen.npz")
    for hand in gather_hands([page for page in pages if is_held_out(page.writer)]):
        kinds = {Kind.TEXT: [], Kind.CAPITALS: [], Kind.FIGURES: []}
        for text, first, stop in zip(hand.texts, hand.unit_bounds, hand.unit_bounds[1:], strict=False):
            letters, digits = sum(map(str.islower, text)), sum(map(str.isdigit, text))
            kind = (
                Kind.TEXT if letters > 0.8 * len(text) > 1 else Kind.CAPITALS if text.isupper() and not digits else None
            )
            kind = Kind.FIGURES if digits and not any(map(str.isalpha, text)) else kind
            if kind is not None:
                kinds[kind].append((len(text), hand.trace.part(first, stop)))
        amounts = {kind: sum(size for size, _ in units) for kind, units in kinds.items()}
        if amounts[Kind.TEXT] >= 350 and amounts[Kind.CAPITALS] + amounts[Kind.FIGURES] >= 50:
            text = [Stroke.through(points) for points in in_a_row(kinds[Kind.TEXT][:120])]
            key = enroll_pages(site, hand.writer, [text[: -len(text) // 4]]).key
            special = in_a_row(kinds[Kind.CAPITALS][:60] + kinds[Kind.FIGURES][:60])
            others[key] = drawn(text[-len(text) // 4 :]), list(map(Drawn, special))
    assert len(others) >= 10

    context = Context(site.galleries().current(), Policy())
    for key, (text, special) in others.items():
        alone, mixed = run_offline(context, [special, text + special], claimed=key)
        assert not [each for each in alone + mixed if isinstance(each, Finding)]
        assert {each.writer for each in alone + mixed} <= {key, None}
        assert "unknown" not in {each.state for each in alone}
    readings = [each for own in read_whole(site.toolkit(), [special for _, special in others.values()]) for each in own]
    assert np.mean([each.statistic.kind is not Kind.TEXT for each in readings]) > 0.85


def in_a_row(units):
    strokes, right = [], 0.0
    for _, trace in units:
        placed = trace.moved(trace.points + right - trace.points.real.min())
        strokes, right = strokes + placed.strokes(), placed.points.real.max() + 1.2
    return strokes
