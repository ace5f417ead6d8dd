"""Ranks documents by likeness of hand, with nobody enrolled."""

from collections.abc import Sequence

from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.engine.enrollment import Sample
from wid_stream.engine.gallery import Gallery, Question
from wid_stream.engine.statistic import total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.evaluation.runs import site_fit


def likenesses(toolkit: Toolkit, weights: Floats | None, wanted: Sample, documents: Sequence[Sample]) -> list[float]:
    """A score for each document, higher for a closer hand. The documents stand in for a site's writers."""
    gallery = Gallery.empty(toolkit, site_fit(toolkit, [[each] for each in (wanted, *documents)]), weights)
    scores: list[float] = []
    for batch in in_batches(documents, 256):
        question = Question(total(wanted.statistics()), references=[total(each.statistics()) for each in batch])
        scores += gallery.answer([question])[0].references
    return scores
