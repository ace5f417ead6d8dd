"""The manual's examples run, and give what it says that they give."""

import ast
import re
import shutil

import pytest
from rig import ROOT

import wid_stream
from wid_stream.exams.error_rates import measurements
from wid_stream.lab.sample_files import write_sample_files


@pytest.fixture(scope="module")
def sample_ink(tmp_path_factory):
    write_sample_files(folder := tmp_path_factory.mktemp("samples"))
    return folder


@pytest.fixture
def _beside_the_samples(sample_ink, tmp_path, monkeypatch):
    shutil.copytree(sample_ink, tmp_path / "ink")
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.usefixtures("_beside_the_samples")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_example_prints_what_its_comments_say(page, capsys):
    (example,) = [block for block in blocks(page, "python") if "import Site" in block]
    exec(example, {})
    assert capsys.readouterr().out.split() == re.findall(r"print\(.*\)  # (\S+)", example) != []


@pytest.mark.parametrize("path", sorted((ROOT / "examples").rglob("*.py")), ids=lambda path: path.name)
def test_an_example_imports_only_the_public_api(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            assert not [each.name for each in node.names if each.name.startswith("wid_") and each.name != "wid_stream"]
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("wid_"):
            assert node.module == "wid_stream"
            assert all(hasattr(wid_stream, each.name) for each in node.names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading_that_exist():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    link = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
    links = [
        (page, page.parent / (path or page.name), anchor)
        for page in pages
        for path, anchor in link.findall(page.read_text())
    ]
    assert links
    broken = [each for each in links if not each[1].exists() or (each[2] and each[2] not in anchors(each[1]))]
    assert broken == []


def test_the_forecasts_rates_are_those_in_the_manual():
    page = (ROOT / "docs" / "exams.md").read_text(encoding="utf-8")
    for each in measurements():
        assert f"| {each.ink} | {each.writers} | {each.honest_alerted:g} | {each.stand_ins_caught:g} |" in page
