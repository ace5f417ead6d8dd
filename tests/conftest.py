import shutil

import pytest
from hypothesis import HealthCheck, settings
from rig import NAMES, Desk, enroll_pages, run_command, site_at

from wid_stream.lab.simulated import SimulatedWriter

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A data folder with three simulated writers. Tests get a copy."""
    site = site_at(tmp_path_factory.mktemp("template") / "data")
    for seed, name in enumerate(NAMES):
        hand = SimulatedWriter(seed)
        enroll_pages(site, name, [hand.page() for _ in range(4)])
    site.store.close()
    return site.settings.data


@pytest.fixture(scope="session")
def gallery(template):
    return site_at(template).galleries().current()


@pytest.fixture
def site(template, tmp_path):
    site = site_at(shutil.copytree(template, tmp_path / "data"))
    yield site
    site.store.close()


@pytest.fixture
def desk(site):
    return Desk(site)


@pytest.fixture
def command(site, capsys, monkeypatch):
    """Runs `wid-stream` in this process, on the site's data."""
    return lambda *words: run_command([*words, "--data", site.settings.data], capsys, monkeypatch)


def pytest_sessionfinish(session):
    """Tests are chosen by marker, so a skip can only hide something."""
    if session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
