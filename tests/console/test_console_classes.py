"""Enrolling many files and whole classes over HTTP, and groups and routes."""

import io
import socket
import threading
import zipfile

import pytest
from console_rig import as_file
from rig import BEN, SEVEN, STRANGER, ZOE, eventually, page_by

from wid_stream.console.api import enrolling
from wid_stream.errors import UserError
from wid_stream.writers.class_folders import by_writer, unpack
from wid_stream.writers.roster import Roster


def by_name(console):
    return {each["name"]: each for each in console.admin.get("/writers").json()}


@pytest.mark.slow
def test_an_application_signs_up_a_pupil_with_a_group_a_route_and_a_pen(console):
    app, files = console.application, {"a.json": as_file(page_by(STRANGER)), "b.png": b"\x89PNG"}
    query = {"name": "New", "filename": [*files, "again.json"], "size": [*map(len, files.values())]}
    query["size"].append(query["size"][0])
    done = app.post("/writers", params=query, content=b"".join(files.values()) + files["a.json"]).json()
    assert [each["outcome"] for each in done["files"]] == ["enrolled", "refused", "already enrolled"]
    assert app.post("/writers", params=query, content=b"short").status_code == 400

    path = f"/writers/{done['id']}"
    app.patch(path, json={"groups": ["4B", " 4b "], "route": "new"}).raise_for_status()
    app.patch(path, json={"name": "Newer"}).raise_for_status()
    assert app.patch(path, json={"groups": [], "route": "a/b"}).status_code == 400
    assert app.patch(path, json={"groups": [], "name": BEN}).status_code == 400
    assert (by_name(console)["Newer"]["groups"], by_name(console)["Newer"]["route"]) == (["4b"], "new")
    assert app.put("/pens/desk/group", json={"group": "4c"}).status_code == 400
    app.put("/pens/desk/group", json={"group": "4B"}).raise_for_status()
    console.write("desk", page_by(ZOE), end=True)
    assert eventually(lambda: [row for row in console.admin.get("/pens").json() if row["final"]])[0]["writer"] is None
    app.put("/pens/desk/group", json={"group": None}).raise_for_status()
    assert app.get("/groups").json() == [{"name": "4b", "writers": 1, "pens": []}]


def test_nothing_is_enrolled_for_a_caller_who_hangs_up_while_the_ink_is_read(console, monkeypatch):
    reading, hung_up, ended = threading.Event(), threading.Event(), threading.Event()
    analysed, enroll = enrolling._analysed, enrolling._enroll

    def slowly(*arguments):
        reading.set()
        hung_up.wait(60)
        return analysed(*arguments)

    def watched(*arguments):
        try:
            return enroll(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(enrolling, "_analysed", slowly)
    monkeypatch.setattr(enrolling, "_enroll", watched)
    body = as_file(page_by(STRANGER))
    head = f"POST /api/writers?name=New HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", console.port)) as link:
        link.sendall(f"{head}Authorization: Bearer {console.secrets['administrator']}\r\n\r\n".encode() + body)
        assert reading.wait(60)
    console.admin.get("/me")  # by its answer, the server has seen the other connection close
    hung_up.set()
    assert ended.wait(60)
    assert "New" not in by_name(console)


def test_a_roster_is_applied_whole_and_its_new_names_stay(console):
    def send(text, **query):
        return console.admin.post("/classes/roster", params={"filename": "list.csv", **query}, content=text.encode())

    faulty = "name,route\nCarla,\nDora,a/b\n"
    assert "line 3" in send(faulty, dry_run=True).json()["faults"][0]
    assert (send(faulty).status_code, set(by_name(console))) == (400, {ZOE, BEN, SEVEN})
    assert send("Wer,Wo\nCarla,x\n", dry_run=True).json()["headings"] == ["Wer", "Wo"]
    send("Wer,Wo\nCarla,x\n", column="writer=Wer").raise_for_status()
    console.admin.put("/enrollments/desk", json={"name": "Dropped"}).raise_for_status()
    console.admin.delete("/enrollments/desk").raise_for_status()
    assert set(by_name(console)) == {ZOE, BEN, SEVEN, "Carla"}


@pytest.mark.parametrize("around", ["", "Class/"])
def test_folders_are_matched_to_writers_and_doubtful_ones_are_left_out(around):
    paths = ["zoë o'neil/a/1.json", "Ann/2.json", "Ann/.DS_Store", "7/3.json", "Bo/4.json", "BO/5.json", "notes.txt"]
    files, left_out = by_writer([around + path for path in paths] + ["__MACOSX/Ann/._2.json"], Roster([ZOE, SEVEN]))
    assert files == {ZOE: [0], "Ann": [1]}
    assert [each.split(":")[0] for each in left_out[1:]] == ["The folder 7", "The folder BO", "The folder Bo"]


def test_a_folder_of_loose_files_is_not_taken_for_one_writer():
    with pytest.raises(UserError, match="one folder for each writer"):
        by_writer(["Class/ann.json", "Class/ben.json"], Roster([]))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zip_from_macos_or_windows_keeps_its_accents(encoding):
    name, content = "Zoë\\1.json".encode(encoding), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("x" * len(name), b"ink")
    assert unpack(content.getvalue().replace(b"x" * len(name), name)) == [("Zoë/1.json", b"ink")]
    with pytest.raises(UserError, match="damaged"):
        unpack(content.getvalue()[:-30])
