import subprocess
import sys

import numpy as np
import pytest
from rig import ROOT, SHARED

from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit
from wid_stream.plugins import Plugins


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True)


def test_the_models_are_small_and_calibrated():
    models = [*ROOT.glob("plugins/*/models/*"), ROOT / "wid_stream" / "engine" / "calibration.npz"]
    assert 1e6 < sum(path.stat().st_size for path in models) <= 15e6
    toolkits = [Toolkit.choose(Plugins(), [name]) for name in (*DEFAULT_MATCHERS, "thesis")]
    toolkits += [Toolkit.choose(Plugins(), recognizer=name) for name in ("neural", "device", "graphemes")]
    assert all(trained_weights(toolkit, None) is not None for toolkit in toolkits)


@pytest.mark.system
def test_the_wheel_and_a_git_install_work_outside_the_checkout(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run("env/bin/pip", "install", "-q", *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert "identified Writer A" in run("env/bin/wid-stream", "demo", cwd=tmp_path).stdout
    assert "torch" not in run("env/bin/pip", "list", cwd=tmp_path).stdout

    run("env/bin/pip", "uninstall", "-qy", "wid-stream", cwd=tmp_path)
    run("env/bin/pip", "install", "-q", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert "wid_neural" in run("env/bin/wid-stream", "plugins", cwd=tmp_path).stdout


@pytest.mark.system
def test_the_systemd_unit_is_sound(tmp_path):
    unit = (ROOT / "systemd" / "wid-stream.service").read_text()
    (tmp_path / "wid-stream.service").write_text(unit.replace("/opt/wid-stream", sys.prefix))
    assert run("systemd-analyze", "verify", "--recursive-errors=no", "./wid-stream.service", cwd=tmp_path).stderr == ""


@pytest.mark.train
@pytest.mark.shared
def test_training_a_network_is_seeded_and_gives_a_model_that_runs(tmp_path):
    from wid_stream.conformance import check_screen

    words = ("train", SHARED / "corpora" / "unipen.npz", "--only", "screen", "--effort", "0.01")
    for out in ("one", "other"):
        run(sys.executable, "-m", "wid_stream", *words, "--out", out, cwd=tmp_path)
    assert np.array_equal(*(np.fromfile(tmp_path / out / "screen.onnx", np.uint8) for out in ("one", "other")))
    screen = Plugins(tmp_path / "one").screens["neural"]
    assert screen.version != Plugins().screens["neural"].version
    check_screen(screen)
