"""Routes that plan the enrollment of a whole class, from its folders or its roster."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api.common import UPLOAD, Administrator, Console, FileName, Form, as_json, gives
from wid_stream.db import writers
from wid_stream.site import Site
from wid_stream.tables import NoHeader, parse_choices, refuse
from wid_stream.writers import class_folders, grouping
from wid_stream.writers.group_list import Pupil, read_class_list
from wid_stream.writers.grouping import Grouping
from wid_stream.writers.roster import Roster

router = APIRouter(tags=["Enrolling"])


class PackedFile(msgspec.Struct):
    """A file from a zip, with its content in base64."""

    path: str
    content: bytes


class Paths(Form):
    """The files in a class's folders."""

    paths: list[str] = Field(max_length=class_folders.MOST_FILES, description="Relative, with `/` between folders.")


class Folder(BaseModel):
    """One writer's files. A writer who is `known` has their name as it is enrolled."""

    name: str
    known: bool
    files: list[int] = Field(description="Places in `paths`, from 0.")


class FolderPlan(BaseModel):
    """Whose each file would be."""

    writers: list[Folder]
    left_out: list[str]


class Listed(BaseModel):
    """Someone in a roster. Where it gives no groups or route, theirs stay as they are."""

    name: str
    known: bool
    groups: list[str]
    route: str


class RosterPlan(BaseModel):
    """How a roster was read. It is applied only if it has no faults."""

    writers: list[Listed] = []
    faults: list[str]
    notes: list[str] = []
    headings: list[str]


@router.post("/classes/archive", openapi_extra=UPLOAD, responses=gives(list[PackedFile]))
async def unpack_a_zip(_: Administrator, request: Request) -> Response:
    """The files in a zip, sent as the body, for a browser that cannot open one. Nothing is stored."""
    content = await request.body()
    return await run_in_threadpool(lambda: as_json([PackedFile(*each) for each in class_folders.unpack(content)]))


@router.post("/classes/folders")
def plan_from_folders(console: Console, _: Administrator, form: Paths) -> FolderPlan:
    """Sort files by the writer whose folder they are in. Nothing is stored: `POST /api/writers` enrolls them."""
    roster = Roster(writers.names(console.store).values())
    files, left_out = class_folders.by_writer(form.paths, roster)
    folders = [Folder(name=name, known=name in roster.names, files=places) for name, places in files.items()]
    return FolderPlan(writers=folders, left_out=left_out)


@router.post("/classes/roster", openapi_extra=UPLOAD)
async def apply_a_roster(
    console: Console,
    token: Administrator,
    request: Request,
    filename: FileName = "roster",
    dry_run: Annotated[bool, Query(description="Only say what would happen.")] = False,
    column: Annotated[list[str] | None, Query(description="Which column is which, as `writer=Pupil`.")] = None,
) -> RosterPlan:
    """Add the names in a list, sent as the body, and set the groups and routes that it gives."""
    content = await request.body()

    def apply(site: Site) -> RosterPlan:
        names = writers.names(site.store).values()
        try:
            pupils, faults, notes, headings = read_class_list(names, filename, content, parse_choices(column or ()))
        except NoHeader as error:
            if not dry_run:
                raise
            return RosterPlan(faults=[error.message], headings=error.headings)
        if not dry_run:
            refuse(filename, faults)
            groupings = [Grouping(each.name, each.groups or None, each.route or None) for each in pupils]
            grouping.add_writers(site, groupings)
        return RosterPlan(writers=list(map(_listed, pupils)), faults=faults, notes=notes, headings=headings)

    return await console.change(token, apply)


def _listed(pupil: Pupil) -> Listed:
    return Listed(name=pupil.name, known=pupil.enrolled, groups=pupil.groups, route=pupil.route)
