import numpy as np
import pytest

from wid_stream.ink.pages import parts_of
from wid_stream.ink.stroke import Drawn


def page(top, lines=12):
    """Twenty strokes a line, each one unit high."""
    return [Drawn(np.array([0, 1 + 1j]) + 2 * x + 1j * (top + 3 * y)) for y in range(lines) for x in range(20)]


def test_pages_written_over_each_other_are_parted_but_a_late_correction_is_not():
    corrected = [*page(0)[:200], page(0)[3], *page(0)[200:]]
    assert [len(part) for part in parts_of(corrected + page(0))] == [241, 240]


def test_a_tall_document_is_cut_between_lines():
    assert [len(part) for part in parts_of(page(0, lines=40))] == [320, 320, 160]


@pytest.mark.parametrize(("dots", "sizes"), [(0, []), (1, [1]), (700, [600, 100])])
def test_ink_with_no_size_is_cut_by_count(dots, sizes):
    assert [len(part) for part in parts_of([Drawn(np.zeros(1, dtype=complex))] * dots)] == sizes
