import subprocess
import sys

import pytest
from rig import ROOT


@pytest.mark.system
def test_a_run_replaces_its_own_rows_of_the_page_and_nothing_else(tmp_path):
    before = (ROOT / "docs" / "performance.md").read_text()
    (page := tmp_path / "page.md").write_text(before)
    words = [ROOT / "benchmarks" / "run.py", "readers", "--small", "--cache", tmp_path, "--update", page]
    printed = subprocess.run([sys.executable, *words], check=True, capture_output=True, text=True).stdout.splitlines()
    pairs = zip(before.splitlines(), page.read_text().splitlines(), strict=True)
    (renewed,) = [new for old, new in pairs if new != old]
    assert renewed in printed
    assert "Reading `ink.inkml`" in renewed
