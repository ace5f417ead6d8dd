"""The routes that an app's back end uses."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from console_rig import as_file, serving
from rig import BEN, STRANGER, ZOE, eventually, page_by

from wid_stream.errors import UserError
from wid_stream.settings import load_settings

APP = "https://app.test"


@pytest.fixture
def console(site):
    with serving(site.settings.data, allowed_origins=APP) as console:
        yield console


def test_identify_verify_and_compare_answer_and_name_what_is_wrong(console):
    post, zoe, ben = console.application.post, as_file(page_by(ZOE)), as_file(page_by(BEN))
    verdict = post("/identify", content=zoe).json()
    assert (verdict["state"], verdict["writer"], verdict["final"]) == ("identified", ZOE, True)
    assert post("/identify", content=as_file(page_by(STRANGER))).json()["writer"] is None

    claim = {"writer": console.writer(ZOE).rpartition("/")[2]}
    assert [post("/verify", params=claim, content=ink).json()["same_hand"] for ink in (zoe, ben)] == [True, False]
    pairs = ({"first": json.loads(zoe), "second": json.loads(ink)} for ink in (as_file(page_by(ZOE, page=1)), ben))
    assert [post("/compare", json=pair).json()["same_hand"] for pair in pairs] == [True, False]

    assert post("/verify", params={"writer": 1}, content=zoe).status_code == 404
    assert "empty" in post("/identify").json()["detail"]
    uneven = {"first": json.loads(zoe), "second": {"strokes": [{"x": [1, 2], "y": [1]}]}}
    assert post("/compare", json=uneven).json()["detail"].startswith("second: stroke 0")


def test_the_feed_gives_each_verdict_and_alert_once_and_wakes_a_waiting_reader(console):
    def read(**query):
        return console.application.get("/feed", params=query).raise_for_status().json()

    assert read() == {"events": [], "last": 0, "missed": False}
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(read, after=0, wait=60, limit=1)
        console.write("tablet", page_by(ZOE), end=True)
        assert [each["position"] for each in waiting.result()["events"]] == [1]
    eventually(lambda: read()["events"][-1]["verdict"]["final"])
    verdicts = read()
    assert verdicts["events"][-1]["verdict"]["writer"] == ZOE
    assert read(after=1)["events"] == verdicts["events"][1:]

    console.open_sitting([ZOE, BEN])
    console.write("desk-0", page_by(BEN, 400))
    alert = eventually(lambda: read(after=verdicts["last"], wait=5)["events"])[0]["alert"]
    assert (alert["claimed"], alert["likely"], alert["pen"]) == (ZOE, BEN, "desk-0")


def test_only_a_listed_origin_may_call_and_a_pens_token_opens_no_route(console):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    for origin, allowed in ((APP, APP), (f"{APP}.elsewhere.test", None), ("null", None)):
        preflight = console.client().options("/identify", headers=asking | {"Origin": origin})
        answer = console.application.get("/me", headers={"Origin": origin, "Sec-Fetch-Site": "cross-site"})
        assert (preflight.is_success, answer.is_success) == (bool(allowed), bool(allowed))
        assert answer.headers.get("Access-Control-Allow-Origin") == allowed
    issued = console.application.post("/pen-tokens", json={"pen": "tablet-7"}).json()
    assert {console.client(issued["token"]).get(path).status_code for path in ("/me", "/pad", "/feed")} == {401}


def test_origins_are_spelt_as_browsers_send_them(tmp_path):
    given = "HTTPS://App.test:443/, http://app.test:8080 capacitor://localhost file://"
    listed = ("https://app.test", "http://app.test:8080", "capacitor://localhost", "file://")
    assert load_settings(data=tmp_path, allowed_origins=given).allowed_origins == listed
    assert load_settings(data=tmp_path).allowed_origins == ()
    for wrong in ("*", "app.test", "https://*.app.test", "https://app.test/pad"):
        with pytest.raises(UserError, match="is not an origin"):
            load_settings(data=tmp_path, allowed_origins=wrong)
