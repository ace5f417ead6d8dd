import shutil

import pytest
from hypothesis import HealthCheck, settings
from postgres_server import Postgres
from rig import NAMES, Desk, enroll_pages, run_command, site_at

from wid_stream.db import claims
from wid_stream.db.moving import move_to_postgres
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


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.system)], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(request, monkeypatch):
    """The address of an empty PostgreSQL database, or None for SQLite."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield None
        return
    monkeypatch.setattr(claims, "GATHERING", 0)
    monkeypatch.setattr(claims, "SILENCE", 3600)  # a `Desk` has no heartbeat
    with request.getfixturevalue("postgres").database() as address:
        yield address


@pytest.fixture
def site(template, tmp_path, database):
    site = site_at(shutil.copytree(template, tmp_path / "data"), database=database)
    if database:
        (site.settings.data / "settings.toml").write_text(f"database = '{database}'\n")
        move_to_postgres(site.settings)
    yield site
    site.store.close()


@pytest.fixture
def desk(site):
    desk = Desk(site)
    yield desk
    desk.close()


@pytest.fixture
def command(site, capsys, monkeypatch):
    """Runs `wid-stream` in this process, on the site's data."""
    return lambda *words: run_command([*words, "--data", site.settings.data], capsys, monkeypatch)


def pytest_sessionfinish(session):
    """Tests are chosen by marker, so a skip can only hide something."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
