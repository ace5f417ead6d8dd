"""Which manners of writing each profile covers."""

from collections.abc import Collection

from wid_stream.batches import in_batches
from wid_stream.engine.manners import Manner, manners_of
from wid_stream.writers.galleries import WRITERS_AT_ONCE
from wid_stream.writers.installation import Installation


def enrolled_manners(site: Installation, keys: Collection[int]) -> dict[int, dict[Manner, int]]:
    """For each of these writers, the characters that they have enrolled in each manner."""
    found = {}
    for batch in in_batches(keys, WRITERS_AT_ONCE):
        samples = site.galleries().samples_of(batch)
        for key in batch:
            found[key] = manners_of(stretch for sample in samples[key].values() for stretch in sample.stretches)
    return found
