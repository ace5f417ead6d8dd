"""Each walk-through's commands print what it shows, but for the numbers. There, `...` stands for any text."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from rig import ROOT, eventually

from wid_stream.daemon.broker import free_port

PAGES = sorted((ROOT / "docs" / "walkthroughs").glob("*.md"))
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


class Terminal(ExitStack):
    """Runs commands as a new user would, in an empty folder. A daemon runs until the exit."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.http_port = folder, free_port()
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "WID_STREAM_DATA": "trial",
            "WID_STREAM_EMBEDDED_PORT": str(free_port()),
            "WID_STREAM_HTTP_PORT": str(self.http_port),
        }

    def run(self, command):
        """What it prints. Of `serve`, that is the first line on standard output."""
        options = {"cwd": self.folder, "env": self.environment, "text": True, "stdout": subprocess.PIPE}
        words = ["env", *shlex.split(command)]
        if words[-1] != "serve":
            return subprocess.run(words, check=True, timeout=300, stderr=subprocess.STDOUT, **options).stdout
        daemon = self.enter_context(subprocess.Popen(words, **options))
        self.callback(daemon.terminate)
        eventually(self._is_ready)
        return daemon.stdout.readline()

    def _is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{self.http_port}/ready", trust_env=False).is_success


def wording(output):
    """Without numbers, a slow machine's notes of progress, and verdicts that a slightly higher score would spare."""
    lines = re.sub(r"^(\w+: \d+%|.*: insufficient, .*)\n", "", output, flags=re.MULTILINE)
    return re.sub(r"token=\S+|\d+(\.\d+)*", "#", lines)


def shows(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(wording(shown), wording(printed), flags)


@pytest.mark.system
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walk_through_prints_what_it_shows(page, tmp_path):
    text = page.read_text()
    for name, script in re.findall(r"Save this as `(.+?)`.*?```python\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(script)
    steps = COMMAND_AND_OUTPUT.findall(text)
    assert len(steps) > 4
    with Terminal(tmp_path) as terminal:
        for command, shown in steps:
            if re.search(" status | report ", command):  # the daemon may still be reading
                eventually(lambda command=command, shown=shown: shows(shown, terminal.run(command)))
            else:
                assert shows(shown, printed := terminal.run(command)), f"$ {command}\n{printed}"
