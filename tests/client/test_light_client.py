"""The client, installed without the rest of the product."""

import subprocess
import sys
import tomllib

import pytest
from rig import ROOT, Hall, eventually

LOADED = """import sys; from wid_stream import Pen, Stroke
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("wid_stream")), sep="\\n")"""
GATEWAY = """import sys; from wid_stream import Pen, Stroke
with Pen("light", "127.0.0.1", int(sys.argv[1]), spool=False) as pen:
    pen.write(Stroke(x=[10, 12, 15], y=[40, 20, 41]))
    pen.end()
    assert pen.flush(90)"""


def run(*words, cwd):
    return subprocess.run(list(map(str, words)), cwd=cwd, check=True, capture_output=True, text=True).stdout


def test_it_holds_every_module_that_a_pen_loads_and_agrees_with_the_whole_product():
    light, whole = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (ROOT / "client", ROOT))
    held = {str(ROOT / path) for path in light["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].values()}
    assert set(run(sys.executable, "-c", LOADED, cwd=ROOT).splitlines()) <= held
    assert set(light["project"]["dependencies"]) <= set(whole["project"]["dependencies"])
    assert light["project"]["version"] == whole["project"]["version"]


@pytest.mark.system
def test_it_installs_alone_and_delivers_ink(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    pip = sys.executable, "-m", "pip", "--python", "env/bin/python"
    run(*pip, "install", "-q", "--no-compile", ROOT / "client", cwd=tmp_path)
    installed = {line.partition("==")[0] for line in run(*pip, "list", "--format=freeze", cwd=tmp_path).split()}
    assert installed == {"wid-stream-client", "msgspec", "numpy", "paho-mqtt", "platformdirs"}
    with Hall(tmp_path / "data") as hall:
        run("env/bin/python", "-I", "-c", GATEWAY, hall.port, cwd=tmp_path)
        eventually(lambda: hall.acknowledged("light") == 1)
