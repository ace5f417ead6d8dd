"""Switching to adapted models and back, and what that means for sittings, erasure and backups."""

from contextlib import closing
from io import BytesIO

import numpy as np
import pytest
import sqlalchemy as sql
from rig import BEN, SEVEN, STRANGER, ZOE, enroll_pages, page_by
from sitting_rig import seat_of

from wid_neural.style import Style
from wid_stream import Site, UserError
from wid_stream.db import schema
from wid_stream.exams import seats, sittings
from wid_stream.exams.pins import pinned_context
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers import adapted
from wid_stream.writers.enrolling import analyse, enroll_analysed

pytestmark = pytest.mark.both_stores


def models_from(site, *names):
    """A stand-in for what adapting gives: another back end, said to have learned from these writers."""
    arrays = dict(Style().networks[0].files.arrays)
    np.savez(content := BytesIO(), **arrays | {"shifts": arrays["shifts"] * 1.1})
    samples = {each.id: site.writers.key_of(name) for name in names for each in site.writers.details(name).samples}
    return adapted.AdaptedModels({"style.npz": content.getvalue()}, site.galleries().current().weights, samples, "test")


def adapted_rows(site):
    tables = (schema.adaptations, schema.analyses, schema.profiles, schema.fits, schema.calibrations)
    return sum(
        "adaptation" in name for table in tables for (name,) in site.store.registry.rows(sql.select(table.c.toolkit))
    )


@pytest.mark.slow
def test_the_daemon_follows_a_switch_and_its_undoing(site, desk, command):
    installed = site.toolkit().identity
    with closing(Site(site.settings)) as other:
        adapted.switch_to(other, models_from(other, ZOE))
    desk.core.follower.follow()
    desk.send("first", page_by(ZOE), end=True)
    assert desk.core.view.default_gallery.toolkit.identity != installed
    assert "adapted to this site" in command("doctor").out

    enroll_pages(site, STRANGER, [page_by(STRANGER, page=page) for page in (1, 2)])
    assert "in use again" in command("adapt", "--undo").out
    desk.core.follower.follow()
    desk.send("second", page_by(STRANGER), end=True)
    assert (desk.final("first")["writer"], desk.final("second")["writer"]) == (ZOE, STRANGER)
    assert (desk.core.view.default_gallery.toolkit.identity, adapted_rows(site)) == (installed, 0)
    assert "not adapted" in command("adapt", "--undo").out


@pytest.mark.slow
def test_an_open_sitting_keeps_the_models_that_it_pinned(exam, site):
    def pinned(name):
        return pinned_context(site, sittings.named(site, name).id).gallery.toolkit.identity

    installed = pinned("exam")
    adapted.switch_to(site, models_from(site, ZOE))
    exam.follow()
    enroll_pages(site, STRANGER, [page_by(STRANGER, page=page) for page in (1, 2, 3)])
    seats.add_candidate(site, "exam", STRANGER, "p9")
    exam.follow()
    exam.send("p9", page_by(STRANGER))
    assert (pinned("exam"), seat_of(site, STRANGER).state) == (installed, "confirmed")


@pytest.mark.slow
def test_a_sitting_keeps_an_adaptation_that_is_undone_until_it_is_deleted(site, command, tmp_path):
    adapted.switch_to(site, models_from(site, ZOE))
    in_use = site.toolkit().identity
    (plan := tmp_path / "plan.csv").write_text(f"candidate,pen\n{SEVEN},p1\n")
    assert command("sitting", "create", "later", plan).status == command("sitting", "open", "later").status == 0
    adapted.undo(site)
    assert pinned_context(site, sittings.named(site, "later").id).gallery.toolkit.identity == in_use
    sittings.close(site, "later")
    sittings.delete(site, "later")
    assert adapted_rows(site) == 0


@pytest.mark.slow
def test_erasure_reaches_the_adapted_models_even_in_a_backup(site, command, tmp_path):
    adapted.switch_to(site, models_from(site, ZOE))
    command("backup", tmp_path / "backup.zip")
    assert not site.writers.erasure_warnings(SEVEN)
    site.writers.erase(SEVEN)
    assert site.toolkit().adaptation

    site.writers.merge(ZOE, BEN)
    assert "adapted models" in site.writers.erasure_warnings(BEN)[0]
    site.writers.erase(BEN)
    assert (site.toolkit().adaptation, adapted_rows(site)) == (None, 0)
    assert command("restore", tmp_path / "backup.zip", "--yes").status == 0
    assert (site.toolkit().adaptation, adapted_rows(site)) == (None, 0)


@pytest.mark.slow
def test_a_removed_sample_leaves_no_models_that_learned_from_it(site):
    adapted.switch_to(site, models := models_from(site, ZOE))
    site.writers.remove_sample(BEN, site.writers.details(BEN).samples[0].id)
    assert site.toolkit().adaptation
    site.writers.remove_sample(ZOE, site.writers.details(ZOE).samples[0].id)
    assert (site.identify(page_by(ZOE)).writer, adapted_rows(site)) == (ZOE, 0)
    with pytest.raises(UserError, match="removed or erased"):
        adapted.switch_to(site, models)
    assert adapted_rows(site) == 0


@pytest.mark.slow
def test_ink_that_was_read_before_a_switch_is_read_again(site):
    analysed = list(analyse(site.toolkit(), [(STRANGER, [InkFile.of("page", page_by(STRANGER))])]))
    adapted.switch_to(site, models_from(site, ZOE))
    analysed[0].files[0].analysis.stretches.clear()
    (done,) = enroll_analysed(site, analysed)
    assert done.characters > 150


@pytest.mark.slow
def test_an_adaptation_of_other_models_is_not_used(site, command):
    adapted.switch_to(site, models_from(site, ZOE))
    with site.store.editing() as edit:
        edit.connection.execute(schema.adaptations.update().values(installed="an earlier release's"))
    assert site.toolkit().adaptation is None
    assert "made from other models" in command("doctor").out
