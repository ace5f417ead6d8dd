"""The marks that checks leave on samples, and the record of a merge."""

import pytest
from rig import BEN, STRANGER, ZOE, enroll_pages, page_by, real_page, site_at

from wid_stream.db import lookalikes, writers


def marks(site, name):
    return [each.mark for each in site.writers.details(name).samples]


def stored_lookalikes(site):
    with site.store.registry.reading() as connection:
        return lookalikes.pairs(connection)


@pytest.mark.both_stores
@pytest.mark.slow
def test_a_stray_page_is_marked_whatever_the_order_until_it_is_kept(site, command):
    for page in (page_by(BEN), *(page_by(STRANGER, page=number) for number in range(3))):
        done = enroll_pages(site, "New", [page])
    assert marks(site, "New") == ["unlike", None, None, None]
    assert (len(done.warnings), stored_lookalikes(site)) == (1, {})
    stray = command("writers", "show", "New", "--json").records[0]
    assert (stray["file"], stray["mark"]) == ("page 0", "unlike")
    command("writers", "keep-sample", "New", stray["sample"])
    assert marks(site, "New") == ["kept", None, None, None]


@pytest.mark.both_stores
def test_a_merge_of_two_hands_is_recorded_and_one_of_a_single_hand_ends_the_warning(site, command):
    enroll_pages(site, "Twice", [page_by(ZOE)])
    assert stored_lookalikes(site) == {site.writers.key_of("Twice"): site.writers.key_of(ZOE)}
    assert not command("writers", "merge", "Twice", ZOE).err
    assert (marks(site, ZOE), stored_lookalikes(site)) == ([None] * 5, {})

    assert "two different hands" in command("writers", "merge", BEN, ZOE).err
    moved = [each.mark for each in site.writers.details(ZOE).samples if each.merged_from == BEN]
    assert moved == ["merged_unlike"] * 4
    entry = writers.audit_log(site.store)[-1]
    assert (entry.action, entry.detail.endswith("the hands differ"), BEN in entry.detail) == ("merge", True, False)


@pytest.mark.shared
def test_among_real_hands_only_the_stray_page_is_marked(tmp_path):
    site = site_at(tmp_path)
    enroll_pages(site, "Other", [real_page(1, number) for number in range(4)])
    for writer in (3, 4):
        pages = [real_page(1, writer + 1), *(real_page(writer, number) for number in range(3))]
        (warning,) = enroll_pages(site, f"w{writer}", pages).warnings
        assert warning.message.startswith("page 0 is unlike")
    assert site.writers.likeness("w3", "w4").same_hand is False
