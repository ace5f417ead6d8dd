import io
import zipfile
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from wid_stream.console.api.common import (
    UPLOAD,
    Administrator,
    Console,
    FileName,
    Form,
    Key,
    as_json,
    download,
    gives,
    missing,
)
from wid_stream.db import writers
from wid_stream.db.samples import strokes_of
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.picture import picture
from wid_stream.plugin.ink_files import read_ink
from wid_stream.wire import iso_time, topic_id
from wid_stream.writers import enrolling, live_enrollment

router = APIRouter(tags=["Writers"])

PICTURED = 1500  # strokes of a sample


class Writer(msgspec.Struct):
    id: int
    name: str
    route: str | None
    samples: int
    characters: int
    profile: str


class Sample(BaseModel):
    id: int
    enrolled: str
    strokes: int
    characters: int | None


class Profile(BaseModel):
    id: int
    name: str
    characters: int
    profile: str
    advice: str
    styles: list[str]
    samples: list[Sample]


class Enrolled(BaseModel):
    id: int
    name: str
    added: int
    characters: int
    profile: str
    advice: str
    warnings: list[str]


class Recording(BaseModel):
    pen: str
    writer: str
    characters: int
    state: str


class Naming(Form):
    name: str


class Merging(Form):
    into: str


def _name_of(console: Console, _: Administrator, writer: Key) -> str:
    if not (name := writers.names(console.store, [writer]).get(writer)):
        raise missing("writer")
    return name


Name = Annotated[str, Depends(_name_of)]


def _enrolled(done: enrolling.Enrollment) -> Enrolled:
    return Enrolled(
        id=done.key,
        name=done.name,
        added=len(done.added),
        characters=done.characters,
        profile=enrolling.quality(done.characters),
        advice=enrolling.advice(done.characters),
        warnings=[each.message for each in done.warnings],
    )


@router.get("/writers", responses=gives(list[Writer]))
def list_the_writers(console: Console, _: Administrator) -> Response:
    """Everyone known, with the quality of their profile: `thin`, `quick` or `full`."""
    everyone = writers.listing(console.store, console.site.toolkit().name)
    return as_json([Writer(*each, enrolling.quality(each.characters)) for each in everyone])


@router.post("/writers", openapi_extra=UPLOAD)
async def enroll_from_a_file(
    console: Console,
    token: Administrator,
    request: Request,
    name: Annotated[str, Query(description="The writer, new or known.")],
    filename: FileName = "upload",
) -> Enrolled:
    """Add one ink file, sent as the body, to a writer's samples."""
    content, name = await request.body(), writers.clean_name(name)

    done = await console.change(
        token, lambda site: site.enroll(name, [read_ink(filename, content, plugins=site.plugins)])
    )
    return _enrolled(done)


@router.get("/writers/{writer}")
def show_a_writer(console: Console, writer: Key, name: Name) -> Profile:
    """Their samples and styles, and what the profile is good for."""
    details = console.site.writers.details(name)
    return Profile(
        id=writer,
        name=name,
        characters=details.characters,
        profile=enrolling.quality(details.characters),
        advice=enrolling.advice(details.characters),
        styles=details.styles,
        samples=[
            Sample(id=each.id, enrolled=iso_time(each.enrolled_at), strokes=each.strokes, characters=each.characters)
            for each in details.samples
        ],
    )


@router.patch("/writers/{writer}", status_code=204)
async def rename(console: Console, token: Administrator, name: Name, form: Naming) -> None:
    """Give a writer another name."""
    await console.change(token, lambda site: site.writers.rename(name, form.name))


@router.post("/writers/{writer}/merge", status_code=204)
async def merge(console: Console, token: Administrator, name: Name, form: Merging) -> None:
    """Move all their samples to the writer named by `into`, who is the same person."""
    await console.change(token, lambda site: site.writers.merge(name, form.into))


@router.get("/writers/{writer}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def export(console: Console, token: Administrator, writer: Key, name: Name) -> Response:
    """All that is held about a writer."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, file in console.site_of(token).writers.export(name).items():
            archive.writestr(path, file)
    return download(content.getvalue(), f"writer-{writer}.zip", "application/zip")


@router.delete("/writers/{writer}", status_code=204)
async def erase(console: Console, token: Administrator, name: Name, override_hold: bool = False) -> None:
    """Erase a writer's name, ink and evidence for good."""
    await console.change(token, lambda site: site.writers.erase(name, override_hold))


@router.get(
    "/writers/{writer}/samples/{sample}", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}}
)
async def draw_a_sample(console: Console, name: Name, sample: Key) -> Response:
    """The sample as it was read, each letter in its own colour."""

    def draw() -> str:
        for each in console.site.writers.details(name).samples:
            if each.id == sample:
                ink = [stroke.drawn() for stroke in strokes_of(each.ink)[:PICTURED]]
                return picture(ink, next(read_whole(console.site.toolkit(), [ink])))
        raise missing("sample")

    return Response(await console.read_ink(draw), media_type="image/svg+xml")


@router.delete("/writers/{writer}/samples/{sample}", status_code=204)
async def remove_a_sample(console: Console, token: Administrator, name: Name, sample: Key) -> None:
    """Delete one sample, and rebuild the profile without it."""
    await console.change(token, lambda site: site.writers.remove_sample(name, sample))


@router.get("/enrollments")
def list_live_enrollments(console: Console, _: Administrator) -> list[Recording]:
    """The pens that are recording a writer, or whose recording awaits a decision."""
    return [Recording(**each._asdict()) for each in live_enrollment.recordings(console.store)]


@router.put("/enrollments/{pen}", status_code=204)
async def enroll_from_a_live_pen(console: Console, token: Administrator, pen: str, form: Naming) -> None:
    """Record what the pen writes from now on as this writer's. It counts only once it is confirmed."""
    await console.change(token, lambda site: live_enrollment.start(site, topic_id(pen), form.name))


@router.post("/enrollments/{pen}/confirm")
async def confirm_a_live_enrollment(console: Console, token: Administrator, pen: str) -> Enrolled:
    """Enroll what was recorded, vouching that the named writer wrote it."""
    return _enrolled(await console.change(token, lambda site: live_enrollment.confirm(site, pen)))


@router.delete("/enrollments/{pen}", status_code=204)
async def discard_a_live_enrollment(console: Console, token: Administrator, pen: str) -> None:
    """Delete what was recorded."""
    await console.change(token, lambda site: live_enrollment.discard(site, pen))
