"""Switches a site to models that were adapted to its own ink, and back."""

from typing import NamedTuple

from wid_stream.arrays import Floats
from wid_stream.db import adaptations, samples
from wid_stream.db.database import new_key
from wid_stream.errors import UserError
from wid_stream.writers.installation import Installation


class AdaptedModels(NamedTuple):
    """Model files by name, the calibration that goes with them, and the samples that they learned from."""

    files: dict[str, bytes]
    weights: Floats
    samples: dict[int, int]  # each one's writer
    description: str


def switch_to(site: Installation, models: AdaptedModels) -> None:
    """Use these models from now on. Every profile is built first, so that nobody is unknown in between."""
    installed = site.installed_toolkit()
    galleries = site.galleries_of(installed.adapted(new_key(), models.files))
    with site.store.rebuilding:
        with site.store.editing() as edit:
            adaptations.add(edit, installed.identity, galleries.toolkit, models.files, models.samples)
            galleries.tables(edit.connection).put_calibration(models.weights)
        try:
            galleries.rebuild()
            with site.store.editing() as edit:
                present = {each.id for each in samples.marks_of(edit.connection, set(models.samples.values()))}
                if not (present >= models.samples.keys() and adaptations.switch_to(edit, galleries.toolkit.adaptation)):
                    raise UserError("ink was removed or erased while the models learned from it; adapt them again")
                edit.record("adapt", detail=models.description)
        finally:
            _forget_unused(site)


def undo(site: Installation) -> bool:
    """Go back to the installed models, and say whether adapted ones were switched on."""
    with site.store.rebuilding:
        site.galleries_of(site.installed_toolkit()).rebuild()
        with site.store.editing() as edit:
            if not adaptations.in_use(edit.connection):
                return False
            adaptations.switch_to(edit, None)
            edit.record("undo adaptation")
        _forget_unused(site)
    return True


def is_outdated(site: Installation) -> bool:
    """Whether the site's adaptation was made from other models than are installed now, and so is not used."""
    with site.store.registry.reading() as connection:
        found = adaptations.in_use(connection)
    return found is not None and found.installed != site.installed_toolkit().identity


def _forget_unused(site: Installation) -> None:
    with site.store.editing() as edit:
        adaptations.drop_unused(edit.connection)
