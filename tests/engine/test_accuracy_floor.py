"""A quick floor on real ink, so that accuracy cannot drift unseen. docs/accuracy.md has the full figures."""

import numpy as np
import pytest
from rig import corpus_pages, enroll_pages, real_page, site_at

from wid_stream import Stroke
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment, capture

pytestmark = pytest.mark.shared
MEMBERS, STRANGERS = range(20), range(20, 40)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = site_at(tmp_path_factory.mktemp("floor"))
    for writer in MEMBERS:
        enroll_pages(site, str(writer), [real_page(writer, page) for page in range(4)])
    return site


def names(site, writers, share=1.0, change=None):
    """Whom the site names for this share of a later paragraph by each writer."""
    random, inks = np.random.default_rng(0), []
    for writer in writers:
        strokes = corpus_pages()[writer][5]
        trace = augment.sized_alone(Trace.of(strokes[: int(share * len(strokes))]), fewest_runs=1, least=0)
        inks.append(list(map(Stroke.through, (change(trace, random) if change else trace).strokes())))
    return [verdict.writer for verdict in site.identify_each(inks)]


@pytest.mark.parametrize(
    ("share", "change", "least"),
    [(1, None, 19), (0.25, None, 17), (1, capture.corners_only, 17), (1, capture.in_pixels, 17)],
)
def test_writers_are_named_and_never_misnamed(site, share, change, least):
    named = {writer: name for writer, name in zip(MEMBERS, names(site, MEMBERS, share, change), strict=True) if name}
    assert all(name == str(writer) for writer, name in named.items())
    assert len(named) >= least


@pytest.mark.parametrize("share", [1, 0.25])
def test_strangers_are_not_named(site, share):
    assert sum(name is not None for name in names(site, STRANGERS, share)) <= 1
