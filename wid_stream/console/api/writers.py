import io
import zipfile
from typing import Annotated

import msgspec
import sqlalchemy as sql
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
from wid_stream.db import erasure, schema, writers
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.picture import picture
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import read_ink
from wid_stream.site import Site
from wid_stream.wire import iso_time, topic_id
from wid_stream.writers import enrolling, live_enrollment
from wid_stream.writers.export import export_writer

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
    if not (
        rows := console.store.registry.rows(sql.select(schema.writers.c.name).where(schema.writers.c.id == writer))
    ):
        raise missing("writer")
    return str(rows[0].name)


Name = Annotated[str, Depends(_name_of)]


def _enrolled(done: enrolling.Enrollment) -> Enrolled:
    if done.refused:
        raise UserError(done.refused)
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

    def enroll(site: Site) -> Enrolled:
        file = read_ink(site.plugins, filename, content)
        return _enrolled(enrolling.enroll(site.galleries(), site.policy, [(name, [file])])[0])

    return await console.change_site(token, enroll)


@router.get("/writers/{writer}")
def show_a_writer(console: Console, writer: Key, name: Name) -> Profile:
    """Their samples and styles, and what the profile is good for."""
    gallery = console.service.core.view.gallery_for("")
    samples = [
        Sample(id=each.id, enrolled=iso_time(each.enrolled_at), strokes=each.strokes, characters=each.characters)
        for each in writers.samples_of(console.store, name, gallery.toolkit.name)
    ]
    characters = sum(each.characters or 0 for each in samples)
    return Profile(
        id=writer,
        name=name,
        characters=characters,
        profile=enrolling.quality(characters),
        advice=enrolling.advice(characters),
        styles=gallery.styles_of(writer),
        samples=samples,
    )


@router.patch("/writers/{writer}", status_code=204)
async def rename(console: Console, token: Administrator, name: Name, form: Naming) -> None:
    """Give a writer another name."""
    await console.change(token, lambda store: writers.rename(store, name, form.name))


@router.post("/writers/{writer}/merge", status_code=204)
async def merge(console: Console, token: Administrator, name: Name, form: Merging) -> None:
    """Move all their samples to the writer named by `into`, who is the same person."""
    await console.change_site(token, lambda site: writers.merge(site.store, name, form.into))


@router.get("/writers/{writer}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def export(console: Console, token: Administrator, writer: Key, name: Name) -> Response:
    """All that is held about a writer."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, file in export_writer(console.store_for(token), name).items():
            archive.writestr(path, file)
    return download(content.getvalue(), f"writer-{writer}.zip", "application/zip")


@router.delete("/writers/{writer}", status_code=204)
async def erase(console: Console, token: Administrator, name: Name, override_hold: bool = False) -> None:
    """Erase a writer's name, ink and evidence for good."""
    await console.change_site(token, lambda site: erasure.erase(site.store, name, override_hold))


@router.get(
    "/writers/{writer}/samples/{sample}", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}}
)
async def draw_a_sample(console: Console, name: Name, sample: Key) -> Response:
    """The sample as it was read, each letter in its own colour."""

    def draw() -> str:
        for each in writers.samples_of(console.store, name, ""):
            if each.id == sample:
                ink = [stroke.drawn() for stroke in writers.strokes_of(each.ink)[:PICTURED]]
                return picture(ink, next(read_whole(console.site.toolkit(), [ink])))
        raise missing("sample")

    return Response(await console.read_ink(draw), media_type="image/svg+xml")


@router.delete("/writers/{writer}/samples/{sample}", status_code=204)
async def remove_a_sample(console: Console, token: Administrator, name: Name, sample: Key) -> None:
    """Delete one sample, and rebuild the profile without it."""
    await console.change_site(token, lambda site: writers.remove_sample(site.store, name, sample))


@router.get("/enrollments")
def list_live_enrollments(console: Console, _: Administrator) -> list[Recording]:
    """The pens that are recording a writer, or whose recording awaits a decision."""
    return [Recording(**each._asdict()) for each in live_enrollment.recordings(console.store)]


@router.put("/enrollments/{pen}", status_code=204)
async def enroll_from_a_live_pen(console: Console, token: Administrator, pen: str, form: Naming) -> None:
    """Record what the pen writes from now on as this writer's. It counts only once it is confirmed."""
    await console.change(token, lambda store: live_enrollment.start(store, topic_id(pen), form.name))


@router.post("/enrollments/{pen}/confirm")
async def confirm_a_live_enrollment(console: Console, token: Administrator, pen: str) -> Enrolled:
    """Enroll what was recorded, vouching that the named writer wrote it."""
    return _enrolled(await console.change_site(token, lambda site: live_enrollment.confirm(site, pen)))


@router.delete("/enrollments/{pen}", status_code=204)
async def discard_a_live_enrollment(console: Console, token: Administrator, pen: str) -> None:
    """Delete what was recorded."""
    await console.change(token, lambda store: live_enrollment.discard(store, pen))
