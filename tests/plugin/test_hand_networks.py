"""The networks behind `style`: their shape comes from their files, and they run as they were trained."""

import numpy as np
import pytest

from wid_neural.hand_network import HandNetwork, Layout, style_inputs
from wid_neural.whitening import directions, fit_whitening
from wid_stream import Piece
from wid_stream.ink.frames import FEATURES
from wid_stream.ink.trace import Trace
from wid_stream.lab.simulated import SimulatedWriter


def pieces():
    words = ("morning", "under every bridge", "of")
    return [Piece(Trace.of([stroke.points() / 40 for stroke in SimulatedWriter(0).write(each)])) for each in words]


def test_whitening_keeps_every_dimension_of_any_layout():
    layout, random = Layout(traits=200, shapes=5, manners=3), np.random.default_rng(0)
    mixing = random.normal(size=(layout.pooled, layout.pooled)).astype(np.float32)
    prior = {"mean": np.zeros(layout.pooled), "within": np.zeros_like(mixing), "shifts": mixing @ mixing.T}
    prior["shifts"] += np.eye(layout.pooled)
    _, whitening = fit_whitening(layout, prior, [])
    assert whitening.T @ prior["shifts"] @ whitening == pytest.approx(np.eye(layout.pooled), abs=1e-3)
    whole = mixing[:3] @ whitening
    assert directions(mixing[:3], whitening) == pytest.approx(whole / np.linalg.norm(whole, axis=1)[:, None], abs=1e-4)


@pytest.mark.train
def test_an_exported_network_describes_ink_as_it_did_in_training(tmp_path):
    import torch

    from wid_stream.lab.training import style
    from wid_stream.lab.training.batches import Batch
    from wid_stream.lab.training.export import export
    from wid_stream.lab.training.network import Network

    torch.manual_seed(0)
    trained = Network(FEATURES + 1, 32, (1, 4), sum(style.LAYOUT), normed=True)
    frames = [style_inputs(piece.frames) for piece in pieces()]
    batch = Batch.of(((each, 0) for each in frames), 400, torch.tensor)
    for _ in range(50):  # so that the normalizations, which the export folds in, do something
        trained(batch.inputs, batch.mask)
    expected = style.pooled(trained.eval()(batch.inputs, batch.mask), batch, style.LAYOUT).detach().numpy()

    export(trained, iter([(each, 0) for each in frames] * 250), tmp_path / "style.onnx", **style.LAYOUT._asdict())
    network = HandNetwork(tmp_path, "style", "style.npz")
    together = network.statistic(pieces())
    assert np.abs(network.layout.means(together) - expected).mean() < 0.03 * np.abs(expected).mean()
    assert network.statistic(pieces()[1:2])[0] == pytest.approx(together[1])
    assert b"wid_stream" not in (tmp_path / "style.onnx").read_bytes()
