"""`evaluate` and `search`, as a user runs them. Simulated ink shows that they work, not how accurate they are."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from typer.testing import CliRunner

from wid_stream import Ink
from wid_stream.cli import app
from wid_stream.errors import UserError
from wid_stream.lab.evaluation.claims import verification_errors
from wid_stream.lab.evaluation.documents import load_documents, middle, split_documents
from wid_stream.lab.evaluation.shares import Share
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.plugin.discovery import Plugins

NAMES = ["<b>Zoë & $x$", "Ann", "Bo", "Cy"]
SHARED = Path(__file__).parents[3] / "shared"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("writers")
    for seed, name in enumerate(NAMES):
        writer = SimulatedWriter(seed)
        (root / name).mkdir()
        for page in range(4):
            (root / name / f"{page}.json").write_bytes(msgspec.json.encode(Ink(writer.page(70))))
    return root


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        done = CliRunner().invoke(app, [*map(str, arguments), "--json", "--data", "data"], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_interval_of_independent_trials_is_wilsons():
    assert Share.of([1] * 8 + [0] * 2, range(10)) == Share(80, 49.0, 94.3, 10)


def test_interval_widens_when_errors_belong_to_few_writers():
    hits = np.arange(100) >= 20
    spread, clustered = Share.of(hits, np.arange(100) % 10), Share.of(hits, np.arange(100) // 10)
    assert clustered.high - clustered.low > 2 * (spread.high - spread.low)


def test_verification_errors_are_counted_at_each_threshold():
    errors = verification_errors(np.arange(10.0) + 7.5, np.arange(10.0))
    assert errors.equal_error_percent == 10
    assert [(each.false_acceptances, each.false_rejections) for each in errors.det] == [
        (40, 0),
        (20, 0),
        (10, 10),
        (0, 20),
    ]
    assert verification_errors(np.array([2.0]), np.array([1.0])).equal_error_percent == 0
    assert verification_errors(np.array([1.0]), np.array([2.0])).equal_error_percent == 100


def test_an_excerpt_comes_from_the_middle():
    assert [middle(np.full(10, 2.0), length) for length in (8, 1, 500)] == [(3, 7), (4, 6), (0, 10)]


def test_enrolled_and_probed_files_are_kept_apart(folder, tmp_path):
    root, warnings = Path(shutil.copytree(folder, tmp_path / "copy")), []
    shutil.copy(root / "Ann/0.json", root / "Ann/9.json")
    (root / "Nobody").mkdir()
    writers = load_documents(Plugins(), root)
    for enroll, enrolled, probed in ((None, "01", "23"), (1, "0", "23"), (3, "012", "3")):
        ann = split_documents(writers, enroll, warnings.append)[1]
        assert ["".join(Path(each.name).stem for each in own) for own in ann[1:]] == [enrolled, probed]
    assert "same ink" in warnings[0]
    assert warnings[1].startswith("Nobody is left out")


@pytest.mark.slow
def test_evaluate_ranks_as_enroll_and_identify_do(folder, ask):
    setups = ["default", "moments", "thesis:kernel=hard"]
    (results,) = ask("evaluate", folder, "--length", 500, "--no-report", *(f"--matcher={each}" for each in setups))
    assert results == json.loads(Path("evaluation/results.json").read_text())
    assert [each["matcher"] for each in results["matchers"]] == setups
    assert not Path("data").exists()
    default, moments, _ = results["matchers"]
    assert default["verification"]["500"]["equal_error_percent"] < moments["verification"]["500"]["equal_error_percent"]
    assert default["named_at_rate"]["500"]["percent"] > 50
    usual = default["alarms"][1]
    assert (usual["honest_alerted"]["percent"], usual["stand_ins_missed"]["percent"], moments["alarms"]) == (0, 0, [])

    for name in NAMES:
        CliRunner().invoke(app, ["enroll", name, *map(str, sorted((folder / name).iterdir())[:2]), "--data", "data"])
    for figures, options in zip(results["matchers"], ([], ["--matcher", "moments"]), strict=False):
        verdicts = ask("identify", *folder.glob("*/[23].json"), *options)
        ranks = [[each["writer"] for each in v["candidates"]].index(Path(v["file"]).parent.name) for v in verdicts]
        expected = [round(100 * np.mean(np.array(ranks) <= rank), 1) for rank in range(5)]
        assert [share["percent"] for share in figures["ranks"]["500"]] == expected
    assert {verdict["writer"] for verdict in verdicts} == {None}  # `moments` comes with no calibration


@pytest.mark.train
def test_the_report_has_every_plot_and_shows_names_as_text(folder, ask):
    ask("evaluate", folder, "--matcher", "moments", "--matcher", "thesis", "--length", 3, "--length", 40)
    report = Path("evaluation/report.html").read_text(encoding="utf-8")
    assert report.count("<img") == 7
    assert "&lt;b&gt;Zoë &amp; $x$" in report
    assert "<b>" not in report


@pytest.mark.train
def test_the_papers_can_be_rerun_on_any_folder(folder, ask):
    (results,) = ask("evaluate", folder, "--papers")
    assert all(table["rows"] for table in results["tables"])
    assert "### Kernels" in Path("evaluation/papers.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("setup", "message"),
    [("best", "no matcher named"), ("gmm:aic=step", "takes no options"), ("letters:features=plain", "thesis only")],
)
def test_a_wrong_setup_is_named_before_any_ink_is_read(ask, setup, message):
    with pytest.raises(UserError, match=message):
        ask("evaluate", "nowhere", "--no-report", "--matcher", setup)


def test_too_little_or_the_wrong_input(folder, ask, monkeypatch):
    shutil.copytree(folder / "Ann", "one/Ann")
    with pytest.raises(UserError, match="at least two writers"):
        ask("evaluate", "one", "--no-report")
    with pytest.raises(UserError, match="neither a folder"):
        ask("evaluate", "one/Ann/0.json", "--no-report")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(UserError, match=r"\[evaluate\]"):
        ask("evaluate", folder)


def test_search_ranks_every_other_file(folder, ask):
    found = ask("search", folder / "Bo/0.json", "--in", folder)
    assert [each["rank"] for each in found] == list(range(1, 16))
    assert {Path(each["file"]).parent.name for each in found[:3]} == {"Bo"}


def test_search_passes_over_a_bad_file_and_then_fails(folder, ask):
    shutil.copytree(folder / "Ann", "mixed")
    Path("mixed/broken.json").write_text("{")
    assert len(ask("search", folder / "Bo/0.json", "--in", "mixed", "--top", 3, status=1)) == 3


@pytest.mark.shared
def test_evaluate_agrees_with_the_acceptance_check(ask):
    with np.load(SHARED / "corpora/iam-dev.npz") as file:
        pages = json.loads(file["index"].tobytes())
        pages = [page for page in pages if page["writer"] in list(dict.fromkeys(p["writer"] for p in pages))[:8]]
        lengths = file["lengths"][: sum(strokes for page in pages for _, strokes in page["units"])]
        index = np.frombuffer(json.dumps(pages).encode(), dtype=np.uint8)
        np.savez("few.npz", steps=file["steps"][:, : lengths.sum()], lengths=lengths, index=index)
    check = [sys.executable, "-B", SHARED / "checks/accuracy.py", "few.npz", "--pages", "1", "--matcher", "thesis"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    expected = json.loads(subprocess.run(check, capture_output=True, check=True, env=os.environ | path).stdout)
    (results,) = ask("evaluate", "few.npz", "--enroll", 1, "--matcher", "thesis", "--no-report")
    top1 = {f"top1_{length}": share["percent"] for length, share in results["matchers"][0]["top1"].items()}
    assert top1 | {"writers": results["writers"], "probes": results["probed_files"]} == expected
