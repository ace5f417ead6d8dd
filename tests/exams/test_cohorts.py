"""Profiles that expire, and erasing a group, while sittings may still need them."""

from datetime import UTC, datetime, timedelta

import pytest
from rig import BEN, NAMES, SEVEN, ZOE, page_by
from sitting_rig import open_sitting

DAY = 86_400


@pytest.fixture(autouse=True)
def _leavers(command):
    command("groups", "set", ZOE, "--group", "Leavers", "--group", "choir")
    command("groups", "set", BEN, "--group", "leavers")


def in_days(days):
    return str(datetime.now(UTC).date() + timedelta(days))


def everyone(site):
    return {each.name for each in site.writers.list()}


@pytest.mark.both_stores
def test_a_group_expires_on_its_day_and_not_when_the_clock_merely_jumps(desk, site, command):
    command("groups", "expire", "LEAVERS", in_days(2))
    assert {"group": "leavers", "writers": 2, "last_day": in_days(2)} in command("groups", "expiries", "--json").records
    desk.wait(2 * DAY - 600)
    desk.ahead += 400 * DAY
    desk.wait(60)
    assert everyone(site) == set(NAMES)
    desk.ahead -= 400 * DAY
    desk.wait(DAY + 600)
    assert everyone(site) == {SEVEN}
    assert command("audit").out.count("expired") == 2
    desk.send("p", page_by(ZOE), end=True)
    assert desk.final("p")["writer"] is None


def test_expiry_waits_for_an_open_sitting_and_for_a_hold(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE], "--keep-days", "1")
    command("groups", "expire", "leavers", in_days(1))
    desk.wait(3 * DAY)
    assert everyone(site) == {ZOE, SEVEN}
    command("sitting", "hold", "exam")
    command("sitting", "close", "exam")
    desk.wait(3 * DAY)
    assert everyone(site) == {ZOE, SEVEN}
    command("sitting", "hold", "exam", "--release", "--yes")
    desk.wait(60)
    assert everyone(site) == {SEVEN}


def test_a_date_can_be_withdrawn_and_a_slip_is_refused(desk, site, command):
    command("groups", "expire", "leavers", in_days(1))
    command("writers", "expire", ZOE, "never")
    assert f"after {in_days(1)}" in command("writers", "show", BEN).out
    for slip in (in_days(-2), "01/02/2030", "9999-12-31"):
        assert command("writers", "expire", SEVEN, slip).status == 1
    assert "no writer is in the group" in command("groups", "expire", "leaver", "never").err
    desk.wait(3 * DAY)
    assert everyone(site) == {ZOE, SEVEN}


@pytest.mark.both_stores
def test_a_group_is_erased_at_once_but_for_those_whom_a_sitting_needs(desk, site, command, tmp_path):
    command("groups", "set", SEVEN, "--group", "leavers")
    open_sitting(command, tmp_path, [BEN])
    planned = command("groups", "erase", "leavers", "--dry-run")
    assert ("other groups too" in planned.err, everyone(site)) == (True, set(NAMES))
    assert (
        f"not erased yet: {BEN}, since the sitting exam is not over"
        in command("groups", "erase", "leavers", "--yes").out
    )
    assert everyone(site) == {BEN}
    assert f"{BEN} has expired, but" in command("groups", "expiries").err
    command("sitting", "close", "exam")
    command("sitting", "delete", "exam", "--yes")
    desk.wait(60)
    assert everyone(site) == set()
