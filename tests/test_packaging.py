import re
import subprocess
import sys

import numpy as np
import pytest
from rig import NAMES, ROOT, page_by, save

from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit
from wid_stream.logins import DAEMON
from wid_stream.plugin.discovery import Plugins
from wid_stream.settings import CREDENTIALS, load_settings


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
    (secured := tmp_path / "settings.toml").write_text('data = "data"\nbroker = "mqtt://127.0.0.1"')
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run("env/bin/pip", "install", "-q", *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert "identified Writer A" in run("env/bin/wid-stream", "demo", cwd=tmp_path).stdout
    run("env/bin/wid-stream", "broker-config", "nats", "--config", secured, cwd=tmp_path)
    assert "torch" not in run("env/bin/pip", "list", cwd=tmp_path).stdout

    run("env/bin/pip", "uninstall", "-qy", "wid-stream", cwd=tmp_path)
    run("env/bin/pip", "install", "-q", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert "wid_neural" in run("env/bin/wid-stream", "plugins", cwd=tmp_path).stdout


@pytest.mark.system
@pytest.mark.parametrize("name", ["wid-stream.service", "wid-stream-worker@.service"])
def test_the_systemd_units_are_sound_and_hardened(tmp_path, name):
    unit = (ROOT / "systemd" / name).read_text().replace("/opt/wid-stream", sys.prefix)
    (path := tmp_path / name.replace("@", "@8471")).write_text(unit.replace("#LoadCredential", "LoadCredential"))
    assert run("systemd-analyze", "verify", "--recursive-errors=no", path, cwd=tmp_path).stderr == ""
    report = run("systemd-analyze", "security", "--offline=true", path, cwd=tmp_path).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0
    assert set(re.findall("LoadCredential=(.+):", unit)) == set(CREDENTIALS.values())


def test_the_example_settings_load_for_one_server_and_for_a_fleet(tmp_path):
    example = ROOT / "systemd" / "settings.toml"
    assert load_settings(example).broker_user == DAEMON
    lines = dict(re.findall(r"^#?(\w+) = (.+)$", example.read_text(), re.MULTILINE))
    (tmp_path / "fleet.toml").write_text("".join(f"{name} = {value}\n" for name, value in lines.items()))
    assert len(load_settings(tmp_path / "fleet.toml").broker) == 3


@pytest.mark.train
def test_training_a_network_is_seeded_and_gives_a_model_that_runs(tmp_path, monkeypatch):
    from wid_stream.conformance import check_screen

    monkeypatch.setenv("TORCH_COMPILE_DISABLE", "1")  # compiling would take longer than these few updates
    for name in NAMES[::2]:
        save(tmp_path / "ink" / name / "page.json", page_by(name))
    words = ("train", "ink", "--only", "screen", "--effort", "0.003")
    for out in ("one", "other"):
        run(sys.executable, "-m", "wid_stream", *words, "--out", out, cwd=tmp_path)
    assert np.array_equal(*(np.fromfile(tmp_path / out / "screen.onnx", np.uint8) for out in ("one", "other")))
    screen = Plugins(tmp_path / "one").screens["neural"]
    assert screen.version != Plugins().screens["neural"].version
    check_screen(screen)
