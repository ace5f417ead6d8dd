"""Whether adapting is offered. Simulated writers show that it runs and declines, and nothing about accuracy."""

import numpy as np
import pytest
from rig import corpus_pages, enroll_pages, real_page, run_command, site_at

from wid_neural.hand_network import style_inputs
from wid_neural.packing import pack
from wid_neural.style import Style
from wid_stream.engine.calibration import CONDITIONS
from wid_stream.lab.adaptation.adapting import Attempt
from wid_stream.lab.adaptation.recalibration import no_laxer
from wid_stream.lab.outcomes import Outcome, differences
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.lab.training.hands import hand_of_pieces


def outcomes(named, strangers_named=0, log_odds=-5.0):
    """Twenty writers, each with this many of ten probes named as a member, and as a stranger."""
    return [
        Outcome(writer, length, enrolled, probe < (named if enrolled else strangers_named), enrolled, False, log_odds)
        for writer in range(20)
        for enrolled in (True, False)
        for length in (20, 40)
        for probe in range(10)
    ]


@pytest.mark.parametrize(
    ("after", "objection"),
    [
        (outcomes(8), None),
        (outcomes(6), "no more writers were named than chance explains"),
        (outcomes(8)[:40] + outcomes(6)[40:], "no more writers were named than chance explains"),
        (outcomes(8, 1)[:40] + outcomes(8)[40:], "'strangers named' went from 0.0% to 0.5%"),
        (outcomes(4), "'named' went from 60.0% to 40.0%"),
    ],
)
def test_only_a_sure_gain_with_no_more_strangers_is_taken(after, objection):
    assert Attempt(False, differences(outcomes(6), after), np.empty(0)).objection() == objection


def test_a_calibration_that_brings_strangers_nearer_is_lowered():
    weights = np.zeros(4 * CONDITIONS)
    assert no_laxer(weights, outcomes(6), outcomes(6, log_odds=-3)).sum() <= -2
    assert not no_laxer(weights, outcomes(6), outcomes(6, log_odds=-7)).any()


@pytest.mark.slow
def test_a_few_writers_are_too_few(command, site):
    ran = command("adapt")
    assert (ran.status, site.toolkit().adaptation) == (0, None)
    assert "Nothing was changed: only 3 writers" in ran.out


@pytest.mark.slow
def test_mislabelled_ink_is_not_learned_from(command, site):
    for seed in range(10, 13):
        hand, other = SimulatedWriter(seed), SimulatedWriter(seed + 10)
        enroll_pages(site, str(seed), [hand.page(), hand.page(), hand.page(), other.page()])
    (summary,) = command("adapt", "--json").records
    assert summary["declined"].startswith("3 writers have a sample that is unlike their others")


@pytest.mark.shared
def test_a_calibration_that_names_too_few_is_mended_for_writers_never_seen(tmp_path, capsys, monkeypatch):
    site = site_at(tmp_path)
    for writer in range(18):
        enroll_pages(site, str(writer), [real_page(writer, page) for page in range(4)])
    # Led astray by its weakest matcher, as a calibration might be by another script.
    weights = site.galleries().current().weights.copy()
    weights[:CONDITIONS] *= 0.6
    site.galleries().save_calibration(weights, "test")

    def named(writers):
        inks = [real_page(writer, page)[:60] for writer in writers for page in range(4, len(corpus_pages()[writer]))]
        return sum(verdict.writer is not None for verdict in site.identify_each(inks))

    ran = run_command(["adapt", "--json", "--data", tmp_path], capsys, monkeypatch)
    assert ran.records[-1]["switched"]
    notes = [line for line in ran.err.splitlines() if not line.endswith("%")]  # the rest show progress
    assert notes == [
        "the network is left as it is: that takes 30 writers",
        "Adapting the back end and calibration, measured on 18 writers, each while kept out:",
        "The adapted back end and calibration are in use. `wid-stream adapt --undo` goes back.",
    ]
    for writer in range(18, 28):
        enroll_pages(site, str(writer), [real_page(writer, page) for page in range(4)])
    newcomers, strangers = named(range(18, 28)), named(range(28, 48))
    run_command(["adapt", "--undo", "--data", tmp_path], capsys, monkeypatch)
    assert newcomers > named(range(18, 28))
    assert strangers <= named(range(28, 48))


@pytest.mark.train
def test_training_goes_on_from_the_installed_network(site, monkeypatch):
    import torch

    from wid_stream.lab.training import tuning
    from wid_stream.lab.training.importing import imported

    installed = Style().networks[0]
    writers = [site.read(SimulatedWriter(seed).page()) for seed in range(2)]
    frames = [style_inputs(piece.frames) for piece in writers[0]]
    expected, places = installed.run(frames)

    def likeness(outputs):
        return min(np.corrcoef(outputs[place].ravel(), expected[place].ravel())[0, 1] for place in places)

    inputs, mask, _ = pack(frames, int(installed.metadata["gap"]))
    network = imported(installed.files.paths[0].read_bytes())
    assert likeness(network(torch.from_numpy(inputs), torch.from_numpy(mask)).detach().numpy()) > 0.99

    monkeypatch.setattr(tuning, "UPDATES", 10)
    hands, random = list(map(hand_of_pieces, writers)), np.random.default_rng(0)
    network = tuning.tuned(installed, hands, random, lambda updates: updates)
    tuned = Style(adapted={"style.onnx": tuning.exported(network, installed, hands, random)}).networks[0]
    assert tuned.version != installed.version
    assert likeness(tuned.run(frames)[0]) > 0.95
