"""Routes that enroll a writer, from files or from a live pen."""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from anyio import from_thread
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from wid_stream.console.api.common import UPLOAD, Application, Console, Form, Key
from wid_stream.console.api.uploads import Upload, Uploads
from wid_stream.console.api.writers import Name, name_of
from wid_stream.db import writers
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import read_ink
from wid_stream.site import Site
from wid_stream.wire import topic_id
from wid_stream.writers import enrolling, live_enrollment
from wid_stream.writers.enrolling import AnalysedFile, AnalysedWriter

router = APIRouter(tags=["Enrolling"])


class FileOutcome(BaseModel):
    """What became of one uploaded file. `detail` says why it was refused."""

    name: str
    outcome: Literal["enrolled", "already enrolled", "refused"]
    detail: str | None = None


class Enrolled(BaseModel):
    """A writer's profile after an enrollment."""

    id: int
    name: str
    added: int = Field(description="New samples.")
    characters: int
    profile: str
    advice: str
    warnings: list[str]
    files: list[FileOutcome] = Field(description="In the order in which they were sent.")


class Recording(BaseModel):
    """A live enrollment that is neither confirmed nor discarded."""

    pen: str
    writer: str
    characters: int
    state: str


class Naming(Form):
    """A writer's name, new or known."""

    name: str


@router.post("/writers", openapi_extra=UPLOAD)
async def enroll_from_files(
    console: Console,
    token: Application,
    request: Request,
    name: Annotated[str, Query(description="The writer, new or known.")],
    uploads: Uploads,
) -> Enrolled:
    """Add ink files, sent as the body, to a writer's samples. One that is refused does not stop the others."""
    name = writers.clean_name(name)
    return await console.change(token, lambda site: _enroll(site, request, lambda: name, uploads))


@router.post("/writers/{writer}/samples", openapi_extra=UPLOAD)
async def add_files_to_a_writer(
    console: Console, token: Application, request: Request, writer: Key, _: Name, uploads: Uploads
) -> Enrolled:
    """The same for a writer who is known by number, and so whatever they are called by now."""
    return await console.change(token, lambda site: _enroll(site, request, lambda: name_of(console, writer), uploads))


@router.get("/enrollments")
def list_live_enrollments(console: Console, _: Application) -> list[Recording]:
    """The pens that are recording a writer, or whose recording awaits a decision. A hall's pens are not listed."""
    return [Recording(**each._asdict()) for each in live_enrollment.recordings(console.store) if not each.hall]


@router.put("/enrollments/{pen}", status_code=204)
async def enroll_from_a_live_pen(console: Console, token: Application, pen: str, form: Naming) -> None:
    """Record what the pen writes from now on as this writer's. It counts only once it is confirmed."""
    await console.change(token, lambda site: live_enrollment.start(site, topic_id(pen), form.name))


@router.post("/enrollments/{pen}/confirm")
async def confirm_a_live_enrollment(console: Console, token: Application, pen: str) -> Enrolled:
    """Enroll what was recorded, vouching that the named writer wrote it. A web pen is first asked for its ink."""
    shortfall = await console.pens.collect_ink(pen)
    done = _enrolled(await console.change(token, lambda site: live_enrollment.confirm(site, pen)), [])
    done.warnings += [shortfall] if shortfall else []
    return done


@router.delete("/enrollments/{pen}", status_code=204)
async def discard_a_live_enrollment(console: Console, token: Application, pen: str) -> None:
    """Delete what was recorded."""
    await console.change(token, lambda site: live_enrollment.discard(site, pen))


def _enroll(site: Site, request: Request, name: Callable[[], str], uploads: list[Upload]) -> Enrolled:
    """Runs in a worker thread. Nothing is stored for a caller who has hung up."""

    def stop_if_abandoned() -> None:
        if from_thread.run(request.is_disconnected):
            raise ClientDisconnect

    read = []
    for upload in uploads:
        stop_if_abandoned()
        read.append(_analysed(site, upload))
    if not (sound := [each for each in read if isinstance(each, AnalysedFile)]):
        raise UserError("; ".join(each for each in read if isinstance(each, str)))

    def at_the_last_moment() -> Iterator[AnalysedWriter]:  # which may come after a wait for another's rebuild
        stop_if_abandoned()
        yield AnalysedWriter(name(), sound)

    (done,) = enrolling.enroll_analysed(site, at_the_last_moment())
    outcomes = [
        FileOutcome(name=upload.name, outcome="refused", detail=each)
        if isinstance(each, str)
        else FileOutcome(name=upload.name, outcome="enrolled" if each.ink.id in done.added else "already enrolled")
        for upload, each in zip(uploads, read, strict=True)
    ]
    return _enrolled(done, outcomes)


def _analysed(site: Site, upload: Upload) -> AnalysedFile | str:
    """The file as it would be stored, or the reason for refusing it."""
    try:
        file = read_ink(upload.name, upload.content, plugins=site.plugins)
    except UserError as error:
        return error.message
    (analysed,) = enrolling.analyse(site.toolkit(), [("", [file])])
    return analysed.refused or analysed.files[0]


def _enrolled(done: enrolling.Enrollment, files: list[FileOutcome]) -> Enrolled:
    return Enrolled(
        id=done.key,
        name=done.name,
        added=len(done.added),
        characters=done.characters,
        profile=enrolling.quality(done.characters),
        advice=enrolling.advice(done.characters),
        warnings=[each.message for each in done.doubts],
        files=files,
    )
