"""Two real workers on one PostgreSQL store: what is done in one's console holds in the other's."""

import httpx
import pytest
from console_rig import as_file
from fleet_rig import Fleet
from rig import BEN, ZOE, eventually, page_by

from wid_stream.client.pen import Pen
from wid_stream.db import tokens
from wid_stream.wire import partition_of

pytestmark = pytest.mark.system


def client_of(worker, secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{worker.port}/api", headers=headers, timeout=90, trust_env=False)


def test_erasure_and_revocation_reach_the_other_worker(tmp_path):
    with Fleet(tmp_path, ["desk"], nodes=1, partitions=2) as fleet:
        workers = [fleet.add_worker(), fleet.add_worker()]
        fleet.await_served_by(workers)
        other, serving = sorted(workers, key=lambda worker: partition_of("desk", 2) in worker.partitions)
        (_, secret), (spare, spare_secret) = (tokens.create(fleet.site.store, name, "administrator") for name in "ab")
        here, there = (fleet.enter_context(client_of(*each)) for each in ((other, secret), (serving, spare_secret)))
        for name, page in ((BEN, 1), (ZOE, 1), (ZOE, 2)):
            content, query = as_file(page_by(name, 400, page)), {"name": name, "filename": f"{name[:3]}.json"}
            enrolled = here.post("/writers", params=query, content=content).raise_for_status().json()

        with Pen("desk", nodes=fleet.nodes("desk"), spool=False) as pen:
            for stroke in page_by(ZOE):
                pen.write(stroke)
            eventually(lambda: all(ZOE in client.get("/pens").text for client in (here, there)))
            here.delete(f"/writers/{enrolled['id']}").raise_for_status()
            for client in (here, there):
                eventually(lambda client=client: ZOE not in client.get("/pens").text)
                assert ZOE not in client.get("/writers").text + client.get("/audit").text
                assert client.get(f"/writers/{enrolled['id']}").status_code == 404
            verdict = there.post("/identify", content=as_file(page_by(ZOE))).raise_for_status()
            assert (verdict.json()["state"], ZOE in verdict.text) == ("unknown", False)

        with there.stream("GET", "/pens/feed") as feed:
            lines = feed.iter_lines()
            assert next(lines).startswith("data: ")
            here.delete(f"/tokens/{spare.id}").raise_for_status()
            assert all(index < 60 for index, _ in enumerate(lines))
        assert (there.get("/me").status_code, here.get("/me").status_code) == (401, 200)
