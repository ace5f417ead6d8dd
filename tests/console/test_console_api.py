import asyncio
import csv
import io
import json
import zipfile

import msgspec
import pytest
from console_rig import FORMULA, MARKUP, PAD_PEN, as_file, seat_plan
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by

from wid_stream.client.access import broker_nodes
from wid_stream.client.listen import listening
from wid_stream.wire import Topics

pytestmark = pytest.mark.both_stores


def write_on_pad(client, strokes, session="s", seq=0, **more):
    message = {"session": session, "seq": seq, "strokes": strokes, **more}
    return client.post("/pad/ink", content=msgspec.json.encode(message))


def pad_state(client, until, session="s"):
    return eventually(lambda: until(state := client.get("/pad", params={"session": session}).json()) and state)


def identified(state):
    return state["verdict"] and state["verdict"]["state"] == "identified"


@pytest.mark.slow
def test_a_writer_is_enrolled_renamed_merged_exported_and_erased(console):
    admin = console.admin
    done = console.enroll("a/../b", [page_by(STRANGER)])
    assert (done["name"], done["added"]) == ("a/../b", 1)
    path = console.writer("a/../b")
    profile = admin.get(path).json()
    assert profile["profile"] == "quick"
    assert admin.get(f"{path}/samples/{profile['samples'][0]['id']}").text.startswith("<svg")

    assert admin.patch(path, json={"name": ZOE}).json()["detail"].endswith("taken; if they are one person, merge them")
    admin.patch(path, json={"name": MARKUP}).raise_for_status()
    archive = zipfile.ZipFile(io.BytesIO(admin.get(f"{path}/export").content))
    assert json.loads(archive.read("writer.json"))["name"] == MARKUP

    admin.post(f"{path}/merge", json={"into": BEN}).raise_for_status()
    assert admin.get(path).status_code == 404
    *own, merged = admin.get(path := console.writer(BEN)).json()["samples"]
    admin.delete(f"{path}/samples/{merged['id']}").raise_for_status()
    assert admin.get(path).json()["samples"] == own
    admin.delete(path).raise_for_status()
    assert {each["name"] for each in admin.get("/writers").json()} == {ZOE, SEVEN}
    acted = {each["action"] for each in admin.get("/audit").json() if each["actor"].startswith("the administrator")}
    assert acted == {"enroll", "rename", "export", "merge", "remove sample", "erase"}

    refused = admin.post("/writers", params={"name": "x", "filename": "photo.png"}, content=b"\x89PNG")
    assert (refused.status_code, refused.json()["detail"].startswith("photo.png: ")) == (400, True)


def test_pad_ink_goes_through_the_broker_as_the_tokens_pen(console):
    async def overhear():
        async with listening(*broker_nodes(console.site.settings), Topics()) as heard:
            write_on_pad(console.pad, page_by(ZOE), end=True, pen="another").raise_for_status()
            return await anext((topic, verdict["writer"]) async for topic, verdict in heard if verdict["final"])

    assert asyncio.run(asyncio.wait_for(overhear(), 90)) == (f"wid/pens/{PAD_PEN}/writer", ZOE)
    assert pad_state(console.pad, lambda state: identified(state) and state["verdict"]["final"])["candidates"] is None
    console.admin.delete(console.writer(ZOE)).raise_for_status()
    assert ZOE not in console.admin.get("/pens").text
    assert "x has 1 values" in write_on_pad(console.pad, [{"x": [1], "y": []}]).json()["detail"]


def test_a_pad_sees_no_candidates_and_in_a_sitting_nothing(console):
    for client in (console.pad, console.admin):
        write_on_pad(client, page_by(BEN))
    own = pad_state(console.pad, identified)
    assert (own["verdict"]["writer"], own["candidates"], own["next"]) == (BEN, None, len(page_by(BEN)))
    assert pad_state(console.admin, identified)["candidates"][0]["writer"] == BEN
    assert len(console.pad.post("/pad/letters", content=as_file(page_by(BEN))).json()) > 160

    sitting = console.open_sitting([ZOE])
    assert pad_state(console.pad, lambda state: state["in_sitting"])["verdict"] is None
    assert console.pad.post("/pad/letters", content=as_file(page_by(BEN))).json() == []
    console.invigilator.post(f"{sitting}/close").raise_for_status()
    assert pad_state(console.pad, identified)["verdict"]["writer"] == BEN


@pytest.mark.slow
def test_a_live_enrollment_counts_only_once_confirmed(console):
    console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": STRANGER}).raise_for_status()
    write_on_pad(console.pad, page_by(STRANGER))
    assert (
        pad_state(console.pad, lambda state: state["enrollment"]["characters"] > 150)["enrollment"]["writer"]
        == STRANGER
    )
    assert console.admin.get(console.writer(STRANGER)).json()["samples"] == []
    assert console.admin.post(f"/enrollments/{PAD_PEN}/confirm").json()["characters"] > 160
    write_on_pad(console.pad, page_by(STRANGER, page=1), "next")
    assert pad_state(console.pad, identified, "next")["verdict"]["writer"] == STRANGER

    console.admin.put("/enrollments/other", json={"name": "nobody"}).raise_for_status()
    console.admin.delete("/enrollments/other").raise_for_status()
    assert console.admin.get("/enrollments").json() == []


@pytest.mark.slow
def test_the_feed_pushes_progress_and_then_only_what_changed(console):
    write_on_pad(console.pad, page_by(ZOE)[:3], seq=5)
    console.write("desk-1", page_by(SEVEN))
    with console.admin.stream("GET", "/pens/feed") as feed:
        events = (json.loads(line.removeprefix("data: ")) for line in feed.iter_lines() if line)
        rows = {}

        def follow():
            rows.update((row["pen"], row) for row in next(events)["changed"])
            return rows.get("desk-1", {}).get("state") == "identified"

        eventually(follow)
        assert (rows["desk-1"]["writer"], rows[PAD_PEN]["problem"]) == (SEVEN, "strokes are missing")
        assert rows["desk-1"]["characters"] >= 160
        eventually(lambda: not next(events)["changed"])


@pytest.mark.slow
def test_a_sitting_from_its_plan_to_its_report(console):
    staff = console.invigilator
    console.admin.patch(console.writer(ZOE), json={"name": FORMULA}).raise_for_status()
    twice = seat_plan([(FORMULA, "p", "1"), (MARKUP, "p", "2")])
    checked = staff.post("/sittings", params={"name": "x", "dry_run": True}, content=twice).json()
    assert (checked["id"], checked["unknown"], len(checked["faults"])) == (None, [MARKUP], 1)
    assert staff.post("/sittings", params={"name": "x"}, content=twice).status_code == 400

    sitting = console.open_sitting([FORMULA, BEN, MARKUP], 'Maths/1 "é"')
    first, second, third = (f"{sitting}/seats/{seat['watch']}" for seat in console.seats(sitting))
    assert staff.patch(first, json={"pen": "desk-1"}).json()["left_without_a_pen"] == BEN
    staff.patch(second, json={"pen": "spare"}).raise_for_status()
    staff.patch(third, json={"exempt": True}).raise_for_status()
    console.write("desk-1", page_by(BEN))
    (alert,) = eventually(lambda: console.seats(sitting)[0]["alerts"])
    assert [seat["state"] for seat in console.seats(sitting)] == ["mismatched", "waiting", "exempt"]
    eventually(lambda: [row["state"] for row in console.admin.get("/pens").json()] == ["mismatched"])

    review = f"/alerts/{alert['id']}/review"
    assert staff.put(review, json={"confirmed": True, "note": " "}).status_code == 400
    staff.put(review, json={"confirmed": False, "note": FORMULA}).raise_for_status()
    staff.post(f"{sitting}/close").raise_for_status()
    row = next(csv.DictReader(io.StringIO(staff.get(f"{sitting}/report").content.decode("utf-8-sig"))))
    assert (row["candidate"], row["note"], row["review"]) == (f"'{FORMULA}", f"'{FORMULA}", "dismissed")
    assert row["reviewer"].startswith("the invigilator")
    assert staff.get(f"{sitting}/report", params={"format": "json"}).json()["seats"][0]["candidate"] == FORMULA

    console.admin.put(f"{sitting}/hold", json={"held": True}).raise_for_status()
    assert "hold" in console.admin.delete(sitting).json()["detail"]
    console.admin.put(f"{sitting}/hold", json={"held": False}).raise_for_status()
    console.admin.delete(sitting).raise_for_status()
    assert staff.get(f"/alerts/{alert['id']}/evidence").status_code == 400
