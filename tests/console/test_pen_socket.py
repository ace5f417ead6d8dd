"""The socket that the JavaScript pen writes over."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
import pytest
from console_rig import PAD_PEN, serving
from rig import BEN, STRANGER, ZOE, eventually, page_by
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from wid_stream.console import web_pens

ONE, OTHER = "0000000a", "0000000b"  # devices


class Socket:
    def __init__(self, connection, device):
        self.connection, self.session = connection, f"{device}.s"
        self.heard = []

    def write(self, strokes, seq=0, end=False):
        message = {"session": self.session, "seq": seq, "strokes": strokes, "end": end}
        self.connection.send(msgspec.json.encode({"ink": message}).decode())

    def until(self, kind, **wanted):
        for _ in range(100):
            self.heard.append(message := json.loads(self.connection.recv(60)))
            if kind in message and all(message[kind].get(name) == value for name, value in wanted.items()):
                return message[kind]
        raise AssertionError(f"no such {kind} in {self.heard}")

    def close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            self.until("the end")
        return closed.value.rcvd.code


@contextmanager
def socket(console, token, pen=PAD_PEN, device=ONE, **options):
    with connect(f"ws://127.0.0.1:{console.port}/api/pen", proxy=None, open_timeout=60, **options) as connection:
        opened = Socket(connection, device)
        if token:
            connection.send(json.dumps({"pen": pen, "token": token, "device": device, "sessions": [opened.session]}))
        yield opened


def issue(console, **more):
    return console.application.post("/pen-tokens", json={"pen": PAD_PEN, **more}).json()["token"]


def test_a_pen_hears_acks_errors_and_its_own_verdicts_but_none_during_a_sitting(console):
    strokes = page_by(ZOE)
    with socket(console, token := issue(console)) as pen:
        pen.write([{"x": [1], "y": []}, *strokes], end=True)
        final = pen.until("verdict", final=True)
        assert (final["writer"], "candidates" in final) == (ZOE, False)
        assert {"session": pen.session, "next": len(strokes) + 1, "ended": True} in [it.get("ack") for it in pen.heard]
        assert "bad_stroke" in [it["error"]["error"] for it in pen.heard if "error" in it]
    with socket(console, token) as again:
        assert again.until("verdict", final=True) == final

    console.open_sitting([BEN])
    with socket(console, token) as pen:
        pen.session = "another"
        pen.write(strokes, end=True)
        eventually(
            lambda: '"another"' in (text := console.application.get("/feed").text) and text.count('"final":true') == 2
        )
        pen.until("ack", ended=True)
        pen.write([], len(strokes), end=True)
        pen.until("ack", ended=True)
        assert not any("verdict" in each for each in pen.heard)


@pytest.mark.slow
def test_a_token_writes_as_its_own_pen_only_and_only_while_it_is_in_force(empty_console):
    console, secrets = empty_console, empty_console.secrets
    for token, pen in (
        (issue(console), "other"),
        (secrets["pad"], "other"),
        (secrets["administrator"], PAD_PEN),
        (secrets["application"], PAD_PEN),
        (secrets["invigilator"], "console-1"),
        ("made-up", PAD_PEN),
    ):
        with socket(console, token, pen) as refused:
            assert (refused.close_code(), refused.heard) == (4401, [])
    with socket(console, None, origin="https://elsewhere.test") as refused:
        assert refused.close_code() == 4403
    with socket(console, secrets["pad"]) as garbled:
        garbled.connection.send("{")
        assert garbled.close_code() == 4400
    with socket(console, issue(console, seconds=1)) as brief:
        assert brief.close_code() == 4401
    with socket(console, token := issue(console)) as pen:
        pen.until("status")
        assert console.admin.get("/pens/known").json() == [{"pen": PAD_PEN, "about": "open now", "present": True}]
        console.admin.delete(f"/tokens/{console.application.get('/me').json()['id']}").raise_for_status()
        assert pen.close_code() == 4401
    with socket(console, token) as refused:
        assert (refused.close_code(), refused.heard) == (4401, [])


@pytest.mark.slow
def test_an_enrollment_takes_one_devices_ink_and_waits_for_all_of_it(console):
    strokes = page_by(STRANGER)
    console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": "New"}).raise_for_status()
    with socket(console, token := console.secrets["pad"]) as pen, socket(console, token, device=OTHER) as other:
        pen.write(strokes[:60])
        pen.until("ack")
        other.write(page_by(BEN))
        other.until("status", trouble="another device is enrolling someone on this pen")
        with ThreadPoolExecutor() as threads:
            confirming = threads.submit(console.admin.post, f"/enrollments/{PAD_PEN}/confirm")
            pen.until("flush")
            pen.write(strokes[60:], 60)
            pen.until("ack", next=len(strokes))
            pen.connection.send('{"flushed": true}')
            assert confirming.result().json()["warnings"] == []
        other.until("status", trouble=None)
    assert [each["strokes"] for each in console.admin.get(console.writer("New")).json()["samples"]] == [len(strokes)]


@pytest.mark.parametrize(("parting", "warned"), [("stored", False), ("waiting", True)])
@pytest.mark.slow
def test_confirming_warns_if_the_pen_has_gone_with_ink(empty_console, monkeypatch, parting, warned):
    monkeypatch.setattr(web_pens, "FLUSH_WITHIN", 0.1 if warned else 60)
    console = empty_console
    console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": "New"}).raise_for_status()
    with socket(console, console.secrets["pad"]) as pen:
        pen.write(page_by(STRANGER))
        pen.until("ack")
        pen.connection.close(reason=parting)
    warnings = console.admin.post(f"/enrollments/{PAD_PEN}/confirm").json()["warnings"]
    assert any("may be missing" in each for each in warnings) == warned


@pytest.mark.slow
def test_an_enrollment_does_not_go_idle_while_its_pen_is_cut_off(tmp_path):
    with serving(tmp_path, idle_seconds=4) as console:

        def states():
            return {each["pen"]: each["state"] for each in console.admin.get("/enrollments").json()}

        with socket(console, console.secrets["pad"]) as pen:
            pen.until("status")
            console.admin.put(f"/enrollments/{PAD_PEN}", json={"name": "Cut off"}).raise_for_status()
            pen.connection.close(reason="waiting")
        console.admin.put("/enrollments/other", json={"name": "Idle"}).raise_for_status()
        eventually(lambda: states()["other"] != "recording")
        assert states()[PAD_PEN] == "recording"


@pytest.mark.slow
def test_a_halls_replacement_pen_may_be_on_another_device(console):
    strokes, plan = page_by(STRANGER)[:5], f"candidate,pen\nNew,{PAD_PEN}"
    hall = f"/halls/{console.admin.post('/halls', params={'name': 'Main'}, content=plan).json()['id']}"
    with socket(console, issue(console)) as pen:
        pen.write(strokes)
        pen.until("ack", next=len(strokes))
    (seat,) = console.admin.get(hall).json()["hall"]["seats"]
    console.admin.post(f"{hall}/seats/{seat['id']}/resume", json={"pen": "spare"}).raise_for_status()
    with socket(console, issue(console, pen="spare"), "spare", OTHER) as spare:
        spare.write(strokes)
        assert spare.until("ack", next=len(strokes))["session"] == spare.session
