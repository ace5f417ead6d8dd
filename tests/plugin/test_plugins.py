import subprocess
import sys

import msgspec
import numpy as np
import pytest
from format_writers import WRITERS
from rig import BEN, ROOT, SHARED, ZOE, page_by, save

from wid_device import labelled_letters
from wid_gmm import Gmm
from wid_neural.style import Style
from wid_stream import Ink, Label, Piece, conformance
from wid_stream.ink.trace import Trace
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.plugin.discovery import Plugins
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.enrolling import enroll

PLUGINS = Plugins()


@pytest.mark.parametrize(
    ("check", "part"),
    [
        pytest.param(getattr(conformance, f"check_{offer.role}"), part, id=f"{offer.role} {name}")
        for offer in (PLUGINS.recognizers, PLUGINS.matchers, PLUGINS.screens)
        for name, part in offer.items()
    ],
)
@pytest.mark.slow
def test_every_built_in_conforms(check, part):
    check(part)


def check_its_reader(suffix, content):
    (reader,) = [each for each in PLUGINS.readers.values() if each.accepts(suffix, content)]
    conformance.check_reader(reader, suffix, content)


@pytest.mark.parametrize("name", WRITERS)
def test_every_text_reader_conforms(name):
    strokes = [msgspec.structs.replace(stroke, p=[1.0] * len(stroke.x)) for stroke in page_by(ZOE, 10)]
    check_its_reader(name[name.rindex(".") :], WRITERS[name](strokes))


@pytest.mark.extras
@pytest.mark.shared
@pytest.mark.parametrize("name", ["rm/abcd.strokes.rm", "uim/different_input_providers_v31.uim"])
def test_the_readers_of_the_extras_conform(name):
    path = SHARED / "formats" / name
    check_its_reader(path.suffix, path.read_bytes())


@pytest.mark.slow
def test_the_checks_catch_faults():
    class Swayed(Gmm):
        def statistic(self, pieces):
            return super().statistic(pieces) / len(pieces)

    class Rash(Style):
        def rough_scorer(self, fit, profiles):
            return super().rough_scorer(fit, profiles[::-1])

    class Careless:
        def accepts(self, suffix, content):
            return suffix == ".json"

        def read(self, content):
            return msgspec.json.decode(content, type=Ink).strokes

    with pytest.raises(AssertionError, match="depends on the other pieces"):
        conformance.check_matcher(Swayed())
    with pytest.raises(AssertionError, match="rough scores"):
        conformance.check_matcher(Rash())
    with pytest.raises(AssertionError, match="cut off"):
        conformance.check_reader(Careless(), ".json", msgspec.json.encode(Ink(page_by(ZOE, 10))))


def test_a_devices_letters_are_joined_by_their_ids():
    labels = [(Label("i", stop=4, id=1), Label("n", start=4, confidence=0.5)), (Label("i", id=1),), (Label(" a"),)]
    piece = Piece(Trace.of([np.arange(10) * 1j, np.zeros(1, dtype=complex), np.arange(3) * 1j]), labels)
    assert labelled_letters(piece) == [
        ("i", 1.0, ((0, 4), (10, 11)), False),
        ("n", 0.5, ((4, 10),), False),
        ("a", 1.0, ((11, 14),), True),
    ]


@pytest.mark.system
def test_the_tutorials_plugins_install_conform_and_can_be_calibrated(site, command, tmp_path, monkeypatch):
    sources = [ROOT / "examples" / f"wid-{name}" for name in ("slant", "zones")]
    for source in sources:
        assert next(source.glob("*.py")).read_text() in (ROOT / "docs" / "plugins.md").read_text()
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "lib", *sources], check=True)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    installed = Plugins()
    conformance.check_matcher(installed.matchers["slant"])
    conformance.check_recognizer(installed.recognizers["zones"])

    enroll(site, [(f"w{seed}", [InkFile.of("", SimulatedWriter(seed).page(450))]) for seed in range(10, 20)])
    probe = save(tmp_path / "probe.json", page_by(BEN, 400))
    for choice in (("--matcher", "default+slant"), ("--recognizer", "zones")):
        before = command("identify", "--json", probe, *choice)
        assert (before.records[0]["candidates"][0]["writer"], before.records[0]["writer"]) == (BEN, None)
        assert "names nobody until you run `wid-stream calibrate" in before.err
        assert command("calibrate", *choice).status == 0
        assert command("identify", "--json", probe, *choice).records[0]["writer"] == BEN
