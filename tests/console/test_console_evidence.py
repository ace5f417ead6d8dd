from html.parser import HTMLParser

import pytest
from console_rig import MARKUP, as_file
from rig import BEN, SEVEN, STRANGER, ZOE, drawn, eventually, page_by, save

from wid_stream.db import writers
from wid_stream.exams.evidence import weighing
from wid_stream.ink.stroke import Stroke


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)
        # Whatever the test is about, the page must stand alone and run nothing.
        assert not {"script", "img", "link", "iframe"} & set(self.tags)
        assert not {"src", "href", "onerror"} & {name for name, _ in self.attributes}

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    @property
    def changes(self):
        return self.attributes.count(("class", "change"))

    @property
    def letters(self):
        return self.attributes.count(("aria-label", "Prototype usage"))


@pytest.fixture
def explain(command, tmp_path):
    def explain(strokes, *options):
        ran = command("identify", save(tmp_path / "ink.json", strokes), "--explain", tmp_path / "out.html", *options)
        assert ran.status == 0, ran.err
        return Page((tmp_path / "out.html").read_text(encoding="utf-8"))

    return explain


def test_identify_explains_a_verdict_with_its_models_and_settings(explain, site):
    site.writers.rename(ZOE, MARKUP)
    page = explain(page_by(ZOE))
    assert f"Identified as {MARKUP}" in page.text
    assert (page.letters, page.changes, page.tags.count("polyline")) == (8, 0, 3)
    assert all(matcher.version in page.text for matcher in site.toolkit().matchers)
    assert "stranger_rate" in page.text


@pytest.mark.slow
def test_a_change_of_hand_is_marked(explain):
    handed_over = explain(page_by(ZOE) + page_by(BEN), "--timeline")
    assert (f"Two hands: {ZOE}, then {BEN}" in handed_over.text, handed_over.changes) == (True, 1)
    alerted = explain(page_by(ZOE) + page_by(BEN), "--timeline", "--claim", ZOE)
    assert ("Possibly another hand midway" in alerted.text, alerted.changes) == (True, 1)
    assert "reason for a person to look" in alerted.text


@pytest.mark.slow
def test_there_is_a_page_however_little_there_is_to_say(explain):
    assert "Nobody enrolled matches" in explain(page_by(STRANGER)).text
    assert "Too little ink" in explain([Stroke([0, 900], [0, 0])]).text
    assert "Too little ink" in explain(page_by(ZOE)[:2]).text
    assert "No letters were compared" in explain(page_by(ZOE), "--matcher", "style").text


def test_explain_cannot_overwrite_ink_or_mix_files(command, tmp_path):
    one, two = (save(tmp_path / name, page_by(ZOE)) for name in ("1.json", "2.json"))
    assert command("identify", "--explain", one, two).status == 2
    assert command("identify", "--explain", tmp_path / "out.html", one, two).status == 2
    assert one.read_bytes() == two.read_bytes()


def test_the_score_falls_at_the_change_and_another_hands_letters_are_further(gallery, site):
    inks = page_by(ZOE), page_by(BEN), page_by(ZOE, page=1)
    own, other, reference = weighing.read(gallery.toolkit, [list(enumerate(drawn(ink))) for ink in inks])
    zoe = next(key for key, name in writers.names(site.store).items() if name == ZOE)
    scores = weighing.scores(gallery, own + other, zoe, [])
    assert min(scores[: len(own) - 4]) > 0 > max(scores[len(own) + 4 :])
    (alike, near), (_, far) = (weighing.letters(gallery, side, reference, False) for side in (own, other))
    assert near < far
    assert [each.share for each in alike] == sorted((each.share for each in alike), reverse=True)
    assert alike[0].usage.sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.slow
def test_a_session_has_evidence_until_it_ends_and_a_file_is_not_kept(console):
    held, ended = console.write("a", page_by(SEVEN)), console.write("b", page_by(SEVEN), end=True)
    assert f"Identified as {SEVEN}" in Page(console.admin.get("/pens/a/evidence", params={"session": held}).text).text
    eventually(lambda: "not held" in console.admin.get("/pens/b/evidence", params={"session": ended}).text)
    entry = console.admin.get("/audit").json()[0]
    assert (entry["action"], entry["writer"]) == ("view evidence", SEVEN)

    about = {"claim": ZOE, "filename": f"{MARKUP}.json"}
    upload = console.admin.post("/evidence", params=about, content=as_file(page_by(BEN))).raise_for_status()
    assert "Possibly another hand from the start" in Page(upload.text).text
    assert MARKUP in Page(upload.text).text


@pytest.mark.slow
def test_an_alerts_evidence_names_nobody_outside_the_sitting(console):
    sitting = console.open_sitting([ZOE, "no profile"])
    console.write("desk-0", page_by(ZOE) + page_by(BEN))
    console.write("desk-1", page_by(STRANGER) + page_by(SEVEN))
    eventually(lambda: all(seat["alerts"] for seat in console.seats(sitting)))
    seats = console.seats(sitting)
    profiled, bare = (
        Page(console.invigilator.get(f"/alerts/{seat['alerts'][0]['id']}/evidence").text) for seat in seats
    )
    assert (profiled.changes, profiled.letters, BEN in profiled.text) == (1, 8, False)
    assert (bare.changes, bare.letters, "proves no identity" in bare.text) == (1, 8, True)
    assert "the earlier hand" in bare.text
    assert Page(console.invigilator.get(f"/seats/{seats[0]['watch']}/evidence").text).changes == 1
