"""Routes that show and change who is enrolled."""

import io
import zipfile
from collections import defaultdict
from datetime import date
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from wid_stream.console.api.common import (
    Administrator,
    Application,
    Console,
    Form,
    Key,
    as_json,
    download,
    gives,
    missing,
)
from wid_stream.console.api.pictures import GIVES_SVG, Part, picture_of_part
from wid_stream.db import groups, lookalikes, samples, writers
from wid_stream.engine.comparison import Comparison
from wid_stream.engine.manners import Manner
from wid_stream.ink.pages import parts_of
from wid_stream.wire import iso_time
from wid_stream.writers import checking, enrolling
from wid_stream.writers.cohorts import last_day
from wid_stream.writers.grouping import Grouping
from wid_stream.writers.profiles import change_writer

router = APIRouter(tags=["Writers"])

WarningKind = Literal["unlike_sample", "lookalike"]


class Writer(msgspec.Struct):
    """A line of the list of writers."""

    id: int
    name: str
    route: str | None
    samples: int
    characters: int
    profile: str
    groups: list[str]
    warnings: list[WarningKind]


class Sample(BaseModel):
    """One enrolled file."""

    id: int
    file: str | None
    enrolled: str
    strokes: int
    characters: int | None
    doubt: str | None = Field(description="`unlike` the writer's others, or `merged_unlike`: from a differing hand.")
    merged_from: str | None = Field(description="The name under which it was first enrolled.")


class Named(BaseModel):
    """A writer's number and name."""

    id: int
    name: str


class Profile(Named):
    """All that a writer's page shows."""

    characters: int
    profile: str
    advice: str
    styles: list[str]
    manners: list[Manner] = Field(description="Those in which it has enough ink to judge by.")
    last_day: date | None = Field(description="They are erased after this day, in UTC.")
    groups: list[str]
    route: str | None
    lookalike: Named | None = Field(description="Another writer who would be named for this one's ink.")
    erasure_warnings: list[str] = Field(description="What erasing them would do to sittings that are not closed.")
    samples: list[Sample]


class Change(Form):
    """What is left out stays as it is."""

    name: str | None = None
    groups: list[str] | None = Field(None, description="All of their groups. An empty list clears them.")
    route: str | None = Field(None, description="Empty text clears it.")


class Merging(Form):
    """The writer who remains."""

    into: str | Annotated[int, Field(ge=0, lt=2**53)] = Field(description="Their name, or their number.")


def name_of(console: Console, writer: Key) -> str:
    """The name of a writer who must exist. A number that was merged away is no longer anyone's."""
    with console.store.registry.reading() as connection:
        if (name := writers.name_of(connection, writer)) is None:
            raise missing("writer")
    return name


# A route lists its token before this, so that a lesser role cannot learn who exists.
Name = Annotated[str, Depends(name_of)]


@router.get("/writers", responses=gives(list[Writer]))
def list_the_writers(console: Console, _: Application) -> Response:
    """Everyone known, with the quality of their profile: `thin`, `quick` or `full`."""
    groups_of: dict[str, list[str]] = defaultdict(list)
    for group, names in groups.members(console.store).items():
        for name in names:
            groups_of[name].append(group)
    with console.store.registry.reading() as connection:
        pairs = lookalikes.pairs(connection)
        warned: dict[WarningKind, set[int]] = {
            "unlike_sample": samples.writers_in_doubt(connection),
            "lookalike": {*pairs, *pairs.values()},
        }

    def line(each: writers.Enrolled) -> Writer:
        warnings = [kind for kind, keys in warned.items() if each.id in keys]
        return Writer(*each, enrolling.quality(each.characters), groups_of[each.name], warnings)

    return as_json([line(each) for each in writers.listing(console.store, console.site.toolkit().name)])


@router.get("/writers/{writer}")
def show_a_writer(console: Console, _: Administrator, writer: Key, name: Name) -> Profile:
    """Their samples, styles and groups, and what the profile is good for. The profile is checked afresh."""
    (checked,) = checking.check(console.site, [writer])
    details = console.site.writers.details(name)
    with console.store.registry.reading() as connection:
        own_groups, route = groups.groups_of(connection, writer), groups.route_of(connection, writer)
    return Profile(
        id=writer,
        name=name,
        characters=details.characters,
        profile=enrolling.quality(details.characters),
        advice=enrolling.advice(details.characters),
        styles=details.styles,
        manners=details.manners,
        last_day=last_day(details.expires_at),
        groups=own_groups,
        route=route,
        lookalike=Named(id=other.id, name=other.name) if (other := checked.lookalike) else None,
        erasure_warnings=list(console.site.writers.erasure_warnings(name)),
        samples=[_sample(each) for each in details.samples],
    )


@router.patch("/writers/{writer}", status_code=204)
async def change_a_writer(console: Console, token: Application, name: Name, form: Change) -> None:
    """Give a writer another name, or set their groups or their route. If one is refused, nothing changes."""
    await console.change(token, lambda site: change_writer(site, Grouping(name, form.groups, form.route), form.name))


@router.get("/writers/{writer}/likeness/{other}", responses=gives(Comparison))
def compare_two_writers(console: Console, _: Administrator, name: Name, other: Key) -> Response:
    """Whether their enrolled ink is by one hand. Ask this before merging them."""
    return as_json(console.site.writers.likeness(name, name_of(console, other)))


@router.post("/writers/{writer}/merge", status_code=204)
async def merge(console: Console, token: Administrator, name: Name, form: Merging) -> None:
    """Move all their samples to another writer, who is the same person. If the hands differ, they are marked."""
    await console.change(
        token,
        lambda site: site.writers.merge(name, form.into if isinstance(form.into, str) else name_of(console, form.into)),
    )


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


@router.get("/writers/{writer}/samples/{sample}", response_class=Response, responses=GIVES_SVG)
async def draw_a_sample(console: Console, _: Administrator, writer: Key, sample: Key, part: Part = 0) -> Response:
    """About a page of the sample as it was read, each letter in its own colour."""

    def draw() -> Response:
        with console.store.registry.reading() as connection:
            if (ink := samples.ink_of(connection, writer, sample)) is None:
                raise missing("sample")
        parts = parts_of([stroke.drawn() for stroke in samples.strokes_of(ink)])
        return picture_of_part(console.site.installed_toolkit(), parts, part)

    return await console.read_ink(draw)


@router.post("/writers/{writer}/samples/{sample}/keep", status_code=204)
async def keep_a_sample(console: Console, token: Administrator, name: Name, sample: Key) -> None:
    """Vouch that a sample which is unlike the others is this writer's, so that it is no longer marked."""
    await console.change(token, lambda site: site.writers.keep_sample(name, sample))


@router.delete("/writers/{writer}/samples/{sample}", status_code=204)
async def remove_a_sample(console: Console, token: Administrator, name: Name, sample: Key) -> None:
    """Delete one sample, and rebuild the profile without it."""
    await console.change(token, lambda site: site.writers.remove_sample(name, sample))


def _sample(stored: samples.StoredSample) -> Sample:
    return Sample(
        id=stored.id,
        file=stored.file,
        enrolled=iso_time(stored.enrolled_at),
        strokes=stored.strokes,
        characters=stored.characters,
        doubt=stored.mark if stored.mark in samples.DOUBTS else None,
        merged_from=stored.merged_from,
    )
