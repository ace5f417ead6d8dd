"""The public API, used as docs/python.md says."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rig import BEN, NAMES, STRANGER, ZOE, gist, page_by, run_command, save

from wid_stream import Alert, InkError, Site, UserError, read_ink
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.results import as_json


@pytest.fixture
def in_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WID_STREAM_DATA", str(tmp_path / "data"))
    with Site() as site:
        for seed, name in enumerate(NAMES[:2]):
            hand = SimulatedWriter(seed)
            site.enroll(name, [hand.page(), hand.page()])
        yield site
    assert not list(tmp_path.iterdir())


def test_a_site_in_memory_does_it_all_and_leaves_nothing_behind(in_memory):
    with ThreadPoolExecutor(3) as threads:
        enrolling = threads.submit(in_memory.enroll, "Dee", [SimulatedWriter(7).page()])
        assert [verdict.writer for verdict in threads.map(in_memory.identify, [page_by(ZOE), page_by(BEN)])] == [
            ZOE,
            BEN,
        ]
        assert enrolling.result().characters > 100
    in_memory.writers.erase(ZOE)
    assert [each.name for each in in_memory.writers.list()] == [BEN, "Dee"]
    assert in_memory.identify(page_by(ZOE)).state == "unknown"
    with Site() as another:
        assert another.writers.list() == []


def test_it_verifies_and_compares(site):
    assert [site.verify(page_by(name), ZOE).same_hand for name in (ZOE, BEN)] == [True, False]
    same, different = (site.compare(page_by(STRANGER), page_by(name, page=1)) for name in (STRANGER, BEN))
    assert (same.same_hand, different.same_hand) == (True, False)
    assert same.score > 0 > different.score
    assert site.compare(page_by(ZOE)[:3], page_by(ZOE, page=1)).same_hand is None
    with pytest.raises(UserError, match="no writer named"):
        site.verify(page_by(ZOE), "nobody")


def test_a_live_session_gives_the_daemons_verdicts(site, desk):
    strokes, live = page_by(ZOE) + page_by(BEN), site.session()
    verdicts = [verdict for stroke in strokes for verdict in live.write(stroke)] + live.end()
    desk.send("p", strokes, end=True)
    assert [gist(json.loads(json.dumps(as_json(each)))) for each in verdicts] == list(map(gist, desk.of("p")))
    assert (verdicts[-1].writer, verdicts[-1].final, verdicts[-1].turn) == (BEN, True, 1)
    with pytest.raises(UserError, match="has ended"):
        live.write(strokes[0])


def test_a_live_session_meets_a_writer_enrolled_meanwhile_and_survives_a_bad_stroke(site):
    live = site.session()
    with Site(site.settings.data) as elsewhere:
        elsewhere.enroll("Dee", [page_by(STRANGER, page=1)])
    with pytest.raises(InkError, match="x has 2 values but y has 1"):
        live.write({"x": [1, 2], "y": [1]})
    for stroke in page_by(STRANGER):
        live.write(stroke)
    final = live.end()[-1]
    assert (final.writer, final.strokes) == ("Dee", (0, len(page_by(STRANGER))))


def test_a_claim_brings_alerts_and_a_group_limits_who_is_named(site):
    (alert,) = [each for each in site.timeline(page_by(BEN), claim=ZOE) if isinstance(each, Alert)]
    assert (alert.alert, alert.claimed, alert.likely) == ("other_hand_from_start", ZOE, BEN)
    site.writers.set(ZOE, groups=["Choir"])
    assert [site.identify(page_by(name), group="choir").writer for name in (ZOE, BEN)] == [ZOE, None]
    with pytest.raises(UserError, match="no writer is in the group"):
        site.identify(page_by(ZOE), group="quire")


def test_ink_may_come_in_any_natural_form(site, tmp_path):
    strokes = page_by(ZOE, 60)
    dicts = [{"x": each.x, "y": np.array(each.y)} for each in strokes]
    forms = [strokes, dicts, {"strokes": dicts}, read_ink(save(tmp_path / "page.json", strokes))]
    assert len({verdict.candidates[0] for verdict in site.identify_each(forms)}) == 1
    for wrong in ("page.json", [[1, 2]], [{"x": [1]}], [object()]):
        with pytest.raises(InkError, match="ink is a list of strokes"):
            site.identify(wrong)
    assert site.identify([]).state == "insufficient"


def test_embeddings_of_one_hand_lie_closest(site):
    first, second, other = map(site.embed, (page_by(STRANGER), page_by(STRANGER, page=1), page_by(BEN)))
    assert first @ first == pytest.approx(1, abs=1e-3)
    assert first @ second > first @ other + 0.2
    with pytest.raises(InkError, match="no handwriting"):
        site.embed([])


def test_a_piece_has_times_and_pressure_only_where_the_ink_has(site):
    timed = page_by(ZOE, 6)[:5]
    (piece,) = site.read(timed)
    assert piece.times.tolist() == [t - timed[0].t[0] for stroke in timed for t in stroke.t]
    assert piece.pressures is None
    (piece,) = site.read([{"x": each.x, "y": each.y, "p": [0.5] * len(each.x)} for each in timed])
    assert (piece.times, piece.pressures.tolist()) == (None, [0.5] * len(piece.trace.points))


def test_a_refused_enrollment_stores_nothing(site):
    for inks in ([page_by(STRANGER), [{"x": [1], "y": []}]], [], {"strokes": page_by(STRANGER)}):
        with pytest.raises(UserError):
            site.enroll("Dee", inks)
    assert len(site.writers.list()) == len(NAMES)


def test_the_command_compares_with_or_without_a_store(command, tmp_path, monkeypatch, capsys):
    first, second = (save(tmp_path / f"{page}.json", page_by(STRANGER, page=page)) for page in (0, 1))
    (line,) = command("compare", "--json", first, second).records
    assert (line["same_hand"], sorted(line)) == (True, ["characters", "same_hand", "score"])
    other = save(tmp_path / "other.json", page_by(BEN))
    ran = run_command(["compare", first, other, "--data", tmp_path / "none"], capsys, monkeypatch)
    assert (ran.status, ran.out.partition(":")[0], (tmp_path / "none").exists()) == (0, "different hands", False)
