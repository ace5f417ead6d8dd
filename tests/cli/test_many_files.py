"""Commands that share their files with worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest
from rig import NAMES, ZOE, eventually, page_by, save

from wid_stream.cli import reading, sharing
from wid_stream.ink.stroke import Stroke
from wid_stream.lab.simulated import SimulatedWriter

PLUGIN = """
import multiprocessing, os, pathlib, time
from wid_stream import Stroke, hookimpl

class Acting:
    name = "acting"

    def accepts(self, suffix, content):
        return suffix == ".act"

    def read(self, content):
        act, _, path = content.decode().partition(" ")
        if act == "die":
            os._exit(1)
        if act == "fail":
            raise KeyError("a slip")
        if act == "hang":
            pathlib.Path(path).touch()
            time.sleep(600)
        return [Stroke([1], [1])] * (2 if multiprocessing.parent_process() else 1)

@hookimpl
def register_readers():
    return [Acting()]
"""


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(reading, "FILES_AT_ONCE", 2)
    monkeypatch.setattr(sharing, "cores", lambda: 2)
    yield
    assert not multiprocessing.active_children()


@pytest.fixture
def acts(tmp_path, monkeypatch):
    """Installs a third party's reader, and writes files for it."""
    (info := tmp_path / "lib" / "acting-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: acting\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[wid_stream]\nacting = wid_acting\n")
    (info.parent / "wid_acting.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)

    def write(*contents):
        paths = [tmp_path / f"{number}.act" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content)
        return paths

    return write


@pytest.mark.slow
def test_workers_change_neither_the_verdicts_nor_their_order(command, tmp_path, monkeypatch):
    files = [save(tmp_path / f"{number}.json", page_by(NAMES[number % 3], 30 + number)) for number in range(12)]
    files[0].write_text("{")
    save(files[1], [Stroke([1], [1])])
    shared = command("identify", "--json", *files)
    monkeypatch.setattr(sharing, "cores", lambda: 1)
    alone = command("identify", "--json", *files)
    assert [each["file"] for each in shared.records] == [str(file) for file in files[1:]]
    assert [each | {"time": 0} for each in shared.records] == [each | {"time": 0} for each in alone.records]
    errors = [[line for line in ran.err.splitlines() if not line.startswith("Identifying")] for ran in (shared, alone)]
    assert (shared.status, errors[0]) == (1, errors[1])


@pytest.mark.slow
def test_workers_enroll_and_refuse_in_order(command, tmp_path):
    for seed in range(10, 18):
        save(tmp_path / "in" / f"w{seed}" / "1.json", SimulatedWriter(seed).page())
    (tmp_path / "in" / "w10" / "2.json").write_text("{")
    done = command("enroll", "--from", tmp_path / "in")
    assert [line.partition(":")[0] for line in done.out.splitlines()] == [f"w{seed}" for seed in range(11, 18)]
    assert (done.status, "nothing was enrolled for w10" in done.err) == (1, True)
    probe = save(tmp_path / "probe.json", SimulatedWriter(11).page(300))
    assert command("identify", "--json", probe).records[0]["writer"] == "w11"


def test_a_third_partys_plugin_works_in_a_worker_and_few_files_start_none(command, acts):
    def readers(count):
        return {each["strokes"] for each in command("inspect", "--json", *acts(*["read"] * count)).records}

    assert (readers(8), readers(2)) == ({2}, {1})


@pytest.mark.slow
def test_a_workers_death_or_fault_ends_the_command(command, acts):
    died = command("inspect", *acts("die", *["read"] * 7))
    assert (died.status, died.out, "a worker process died" in died.err) == (1, "", True)
    with pytest.raises(KeyError, match="a slip") as fault:
        command("inspect", *acts("fail", *["read"] * 7))
    assert "wid_acting" in str(fault.value.__cause__)


@pytest.mark.slow
def test_ctrl_c_stops_a_busy_worker_quietly(site, acts, tmp_path):
    files = acts(f"hang {tmp_path / 'hung'}", *["read"] * 99)
    program = "from wid_stream.cli import main, sharing; sharing.cores = lambda: 2; main()"
    with subprocess.Popen(
        [sys.executable, "-c", program, "inspect", *files, "--data", site.settings.data],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "lib")},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell ignores it in background jobs
    ) as process:
        try:
            eventually((tmp_path / "hung").exists)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)  # the pipe stays open as long as a worker lives
    assert (process.returncode != 0, b"Traceback" in errors) == (True, False)


def test_large_files_come_in_smaller_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BYTES_AT_ONCE", 1000)
    (tmp_path / "large").write_bytes(bytes(1000))
    (tmp_path / "small").touch()
    assert [reading.share_of_a_batch(tmp_path / name) for name in ("large", "small", "none")] == [1, 0.5, 0]


@pytest.mark.slow
def test_a_matcher_that_needs_an_alphabet_says_when_it_has_none(command, tmp_path):
    probe = save(tmp_path / "in" / "probe.json", page_by(ZOE))
    toolkit = "--recognizer", "graphemes", "--matcher", "thesis"
    for words in (("identify", probe), ("enroll", "Dee", probe), ("search", probe, "--in", probe.parent)):
        assert "ranks by chance" in command(*words, *toolkit).err
    assert not command("identify", probe, *toolkit[:2]).err.count("by chance")
