from xml.etree import ElementTree

import pytest
from rig import BEN, ZOE, enroll_pages, page_by, save

from wid_stream.errors import UserError
from wid_stream.ink.stroke import Stroke
from wid_stream.lab.forecast import Rate
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.settings import load_settings


def test_identify_goes_on_past_a_bad_file_and_answers_for_a_dot(command, tmp_path):
    files = [
        save(tmp_path / "a.json", page_by(ZOE)),
        tmp_path / "none.json",
        save(tmp_path / "dot.json", [Stroke([1], [1])]),
    ]
    done = command("identify", "--json", *files)
    assert [(each["file"], each["state"]) for each in done.records] == [
        (str(files[0]), "identified"),
        (str(files[2]), "insufficient"),
    ]
    assert (done.status, "none.json: No such file" in done.err) == (1, True)
    assert command("identify", files[2]).status == 0


def test_identify_agrees_with_the_daemon(command, desk, tmp_path):
    desk.send("p", page_by(ZOE), end=True)
    (offline,) = command("identify", "--json", save(tmp_path / "a.json", page_by(ZOE))).records
    assert offline["characters"] == desk.final("p")["characters"]
    assert offline["candidates"][0]["score"] == pytest.approx(desk.final("p")["candidates"][0]["score"], abs=1e-3)


def test_a_timeline_with_a_claim(command, tmp_path):
    file = save(tmp_path / "a.json", page_by(ZOE) + page_by(BEN))
    lines = command("identify", "--json", "--timeline", "--claim", ZOE, file).records
    assert [(each["claimed"], each["likely"]) for each in lines if "alert" in each] == [(ZOE, BEN)]
    assert (lines[-1]["writer"], lines[-1]["final"]) == (BEN, True)
    assert "no writer named" in command("identify", "--timeline", "--claim", "Nobody", file).err


def test_inspect_draws_and_convert_round_trips(command, tmp_path):
    page = page_by(ZOE, 40)
    command("convert", save(tmp_path / "a.json", page), tmp_path / "b.inkml")
    command("convert", tmp_path / "b.inkml", tmp_path / "c.json")
    assert (tmp_path / "c.json").read_bytes() == (tmp_path / "a.json").read_bytes()
    (read,) = command("inspect", "--json", tmp_path / "b.inkml", "--svg", tmp_path / "b.svg").records
    assert (read["strokes"], read["points"]) == (len(page), sum(len(stroke.x) for stroke in page))
    assert "".join(ElementTree.parse(tmp_path / "b.svg").getroot().itertext()) == read["text"].replace(" ", "")


@pytest.mark.parametrize("words", [("inspect", "--svg"), ("identify", "--explain")])
def test_an_ink_file_in_place_of_the_output_is_not_overwritten(command, tmp_path, words):
    first, second = (save(tmp_path / name, page_by(ZOE, 40)) for name in ("a.json", "b.json"))
    assert command(*words, first, second).status == 2
    assert first.read_bytes() == second.read_bytes()


def test_identify_says_between_whom_it_cannot_choose(site, command, tmp_path):
    hand = SimulatedWriter(0)
    enroll_pages(site, "Twin", [hand.page() for _ in range(4)])
    said = command("identify", save(tmp_path / "a.json", page_by(ZOE))).out
    assert all(words in said for words in ("unknown (matches", ZOE, "Twin"))


@pytest.mark.slow
def test_calibrate_reports_rates_or_too_little_data(site, command):
    assert "Too little data: 3 writers" in command("calibrate").out
    for seed in range(10, 17):
        enroll_pages(site, f"w{seed}", [SimulatedWriter(seed).page(400)])
    rates = {each["outcome"]: each for each in command("calibrate", "--json").records if each["characters"] == 160}
    assert (rates["named"]["count"], rates["named"]["of"], rates["misnamed"]["count"]) == (10, 10, 0)
    assert Rate(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    text = "# saved by Notepad\r\nSufficiency = 1\r\nhttp-port = 1\r\nprefix = 'a/b'\r\n"
    (tmp_path / "settings.toml").write_text(text, encoding="utf-8-sig", newline="")
    monkeypatch.setenv("WID_STREAM_SUFFICIENCY", "2")
    monkeypatch.setenv("WID_STREAM_HTTP_PORT", "2")
    settings = load_settings(data=tmp_path, http_port=3, broker=None)
    assert (settings.prefix, settings.sufficiency, settings.http_port) == ("a/b", 2, 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("suficiency = 1", "suficiency: there is no such setting"),
        ("stranger_rate = 5", "stranger_rate: Input should be less than"),
        ("prefix = 'a/#'", "prefix"),
        ("broker = 'mqtt://me:secret@host'", "no user or password"),
        ("routing = yes", "line 1"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, words):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(UserError, match=words) as raised:
        load_settings(data=tmp_path)
    assert "secret" not in str(raised.value)


def test_an_uncalibrated_matcher_names_the_command_that_calibrates_it(command, tmp_path):
    done = command("identify", "--matcher", "moments", save(tmp_path / "a.json", page_by(ZOE, 20)))
    assert "`wid-stream calibrate --matcher moments`" in done.err
