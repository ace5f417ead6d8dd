"""Every command, given a wrong place or a database that is down, says so and leaves nothing behind."""

import pytest
import typer
from rig import ZOE, page_by, run_command, save

from wid_stream.cli import app
from wid_stream.daemon.broker import free_port

NEED_A_STORE = (  # noqa: SIM905
    "calibrate; backup new.zip; audit; writers list; writers show W; writers rename W V; writers merge W V; "
    "writers remove-sample W 1; writers export W new; writers erase W; groups list; groups set W --group g; "
    "groups import list.csv; pens add p; pens revoke p; pens list; pens set p --group g; pens enroll p W; "
    "pens confirm p; pens discard p; sitting create S list.csv; sitting list; sitting open S; sitting status S; "
    "sitting alerts S; sitting review 1/1 --confirm --note n; sitting move S W --pen p; sitting exempt S W; "
    "sitting show S W; sitting add S W --pen p; sitting remove S W; sitting spot-check 1/1; "
    "sitting appeal S W --out pack.zip; "
    "sitting close S; sitting report S; sitting replay S; sitting hold S; sitting delete S; tokens list; "
    "tokens revoke 1; accounts add c; accounts revoke c; accounts renew-daemon; accounts list; adapt; "
    "writers expire W never; writers keep-sample W 1; groups expire g never; groups expiries; groups erase g; "
    "hall start H list.csv; hall list; hall status H; hall confirm H; hall ink H W a.html; hall vouch H W; "
    "hall resume H W; hall add H W p; hall remove H W; hall end H; sitting add-to-profiles S"
).split("; ")
WRONG_INPUT = {
    "enroll W none.json": "none.json: No such file",
    "enroll --from none": "none is not a folder",
    "enroll W ink.json --matcher none": "no matcher named",
    "serve --matcher none": "no matcher named",
    "serve --config none.toml": "cannot read the settings in none.toml",
    "identify none.json": "none.json: No such file",
    "identify ink.json --explain none/a.html": "none/a.html: No such file",
    "inspect none.json": "none.json: No such file",
    "search none.json --in .": "none.json: No such file",
    "convert ink.json none/a.json": "none/a.json: No such file",
    "replay none.json --pen p": "none.json: No such file",
    "evaluate none --no-report": "none is not a folder",
    "evaluate . --no-report --out ink.json/new": "ink.json is not a folder",
    "restore none.zip": "none.zip: No such file",
    "restore ink.json": "not a whole backup",
    "compare ink.json none.json": "none.json: No such file",
    "accept-loss": "typo",
    "move-store": "first set `database`",
    "broker-config mosquitto": "first say where the broker will be",
    "tokens create T --role none": "role is one of",
}
NEVER_READ_A_STORE = {"demo", "samples", "hall prompts", "plugins", "watch", "train", "bridge stdin", "bridge evdev"}


@pytest.fixture
def slip(tmp_path, capsys, monkeypatch):
    """Runs a command on a data folder that does not exist, and checks that it makes nothing."""
    monkeypatch.chdir(tmp_path)
    ink = save(tmp_path / "ink.json", page_by(ZOE, 20))

    def slip(line):
        done = run_command([*line.split(), "--data", "typo"], capsys, monkeypatch)
        assert list(tmp_path.iterdir()) == [ink], line
        return done

    return slip


def names_under(command, path=""):
    children = getattr(command, "commands", {})
    return [name for each in children for name in names_under(children[each], f"{path}{each} ")] or [path]


def test_every_command_is_tried_here():
    tried = [f"{line} " for line in (*NEED_A_STORE, *WRONG_INPUT, *NEVER_READ_A_STORE, "doctor")]
    names = names_under(typer.main.get_command(app))
    assert [name for name in names if not any(line.startswith(name) for line in tried)] == []


@pytest.mark.parametrize("line", NEED_A_STORE)
@pytest.mark.slow
def test_a_folder_with_no_store_is_refused(slip, line):
    done = slip(line)
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("error: typo holds no store")


@pytest.mark.parametrize(("line", "words"), WRONG_INPUT.items())
@pytest.mark.slow
def test_wrong_input_is_named(slip, line, words):
    done = slip(line)
    assert done.status == 1
    assert words in done.err


@pytest.mark.both_stores
def test_identify_and_doctor_warn_of_no_store_and_make_none(slip, database, monkeypatch):
    monkeypatch.setenv("WID_STREAM_EMBEDDED_PORT", str(free_port()))
    if database:
        monkeypatch.setenv("WID_STREAM_DATABASE", database)
    done = slip("identify --json ink.json")
    assert (done.status, done.records[0]["state"], "holds no store" in done.err) == (0, "insufficient", True)
    assert "holds no store" in slip("doctor").out
    assert "holds no store" in slip("writers list").err


@pytest.mark.system
def test_a_database_that_is_down_is_named(slip, monkeypatch):
    monkeypatch.setenv("WID_STREAM_DATABASE", f"postgresql://wid@127.0.0.1:{free_port()}/wid")
    for line in (
        *NEED_A_STORE,
        "serve",
        "enroll W ink.json",
        "identify ink.json",
        "tokens create T --role invigilator",
    ):
        done = slip(line)
        assert (done.status, done.err.count("\n")) == (1, 1), line
        assert done.err.startswith("error: the database wid cannot be opened")


def test_a_new_store_is_announced_once(tmp_path, capsys, monkeypatch):
    words = "tokens", "create", "T", "--role", "invigilator", "--data", tmp_path / "new"
    assert ["so one is made" in run_command(words, capsys, monkeypatch).err for _ in range(2)] == [True, False]


def test_nobody_is_asked_to_delete_what_is_not_there(command):
    assert command("sitting", "delete", "None").err.startswith("error: there is no sitting")
