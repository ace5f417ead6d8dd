"""Three NATS nodes, PostgreSQL and three workers, with one thing after another going wrong while real ink streams."""

import json
import signal
import threading
import time

import pytest
from brokers import Client
from fleet_rig import Fleet
from rig import Desk, enroll_pages, eventually, gist, real_page, site_at

from wid_stream import Pen
from wid_stream.db import schema, tokens

pytestmark = [pytest.mark.system, pytest.mark.shared]

ENROLLED, PENS, PACE = 10, 12, 0.1  # two pens are in strangers' hands
LONGEST_TAKE_OVER = 10


def write_until(stop, pens, scripts, written):
    """Page after page, each a session of its own."""
    while not stop.is_set():
        for pen, pages in zip(pens, scripts, strict=True):
            done = written.setdefault((pen.id, pen.session), [])
            page = pages[sum(own == pen.id for own, _ in written) % len(pages)]
            pen.write(page[len(done)])
            done.append(page[len(done)])
            if len(done) == len(page):
                pen.end()
        time.sleep(PACE)


def test_nothing_acknowledged_is_lost_and_the_verdicts_are_a_single_daemons(tmp_path):
    names, written, stop, take_overs = [f"desk-{number}" for number in range(PENS)], {}, threading.Event(), {}
    single = site_at(tmp_path / "single")
    # Routing republishes each stroke from the journal, which shows what was stored even after a session has ended.
    with Fleet(tmp_path / "fleet", names, routing=True) as fleet:
        for site in (single, fleet.site):
            for writer in range(ENROLLED):
                enroll_pages(site, f"writer {writer}", [real_page(writer, page) for page in range(4)])
        killed, frozen, steady = (fleet.add_worker() for _ in range(3))
        fleet.await_served_by(fleet.workers)
        listener = fleet.enter_context(Client(fleet.broker.access("listener", "consumer", node=2)))
        for topic in ("wid/pens/+/writer", "wid/routes/#", "wid/workers/+/status", "wid/status"):
            assert listener.subscribe(topic, qos=0)
        pens = [fleet.enter_context(Pen(it, nodes=fleet.nodes(it, first=n), spool=False)) for n, it in enumerate(names)]
        scripts = [[real_page(writer, page) for page in range(4, 8)] for writer in range(PENS)]
        writing = threading.Thread(target=write_until, args=(stop, pens, scripts, written))
        writing.start()
        fleet.callback(writing.join)
        fleet.callback(stop.set)

        def withstand(name, mishap, survivors):
            time.sleep(2)
            began = time.monotonic()
            mishap()
            fleet.await_served_by(survivors)
            take_overs[name] = round(time.monotonic() - began, 1)

        _, secret = tokens.create(fleet.site.store, "test", "administrator")
        eventually(lambda: {row["pen"] for row in json.loads(steady.get("/api/pens", secret))} == set(names))
        assert len(json.loads(steady.get("/api/fleet", secret))["workers"]) == 3

        withstand("kill", killed.process.kill, [frozen, steady])
        withstand("freeze", lambda: frozen.process.send_signal(signal.SIGSTOP), [steady])
        withstand("thaw", lambda: frozen.process.send_signal(signal.SIGCONT), [frozen, steady])
        withstand("node", lambda: (fleet.broker.kill(0), time.sleep(1)), [frozen, steady])
        withstand("database", lambda: (fleet.postgres.stop(), time.sleep(1), fleet.postgres.start()), [frozen, steady])
        added = fleet.add_worker()
        withstand("added", lambda: None, [frozen, steady, added])
        stop.set()
        writing.join()
        for pen in pens:
            pen.end()
        assert all(pen.flush(90) for pen in pens)

        def heard(branch):
            return [json.loads(payload) for topic, payload in list(listener.heard) if branch in topic]

        eventually(lambda: {(v["pen"], v["session"]) for v in heard("/writer") if v["final"]} == written.keys())
        eventually(lambda: not fleet.site.store.journal.rows(schema.outbox.select()))
        statuses = {topic: payload for topic, payload in listener.heard if topic.endswith("/status")}
        logs = [json.loads(line) for worker in fleet.workers for line in worker.log.read_text().splitlines()]

    print(f"{sum(map(len, written.values()))} strokes in {len(written)} sessions; seconds to recover: {take_overs}")
    stored = {(m["pen"], m["session"], s["seq"]): s["x"] for m in heard("/routes/") for s in m.get("ink", ())}
    assert stored == {(*key, seq): stroke.x for key, own in written.items() for seq, stroke in enumerate(own)}

    desk = Desk(single)
    for (pen, session), strokes in written.items():
        desk.send(pen, strokes, session=session, end=True)
    expected = {verdict["id"]: gist(verdict) for pen in names for verdict in desk.of(pen)}
    assert {verdict["id"] for verdict in heard("/writer")} == expected.keys()
    assert all(gist(verdict) == expected[verdict["id"]] for verdict in heard("/writer"))
    assert {verdict["state"] for verdict in expected.values()} >= {"identified", "unknown"}

    assert max(take_overs["kill"], take_overs["freeze"]) < LONGEST_TAKE_OVER
    assert statuses.pop("wid/status") == b"online"
    assert [topic for topic, payload in statuses.items() if payload != b"online"] == [
        topic for topic in statuses if str(killed.port) in topic
    ]
    assert any(entry["level"] == "ERROR" and str(frozen.port) in entry["worker"] for entry in logs)
