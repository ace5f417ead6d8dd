"""Routes for groups, and for the pens that are limited to one."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from wid_stream.console.api.common import Application, Console, Form
from wid_stream.db import groups
from wid_stream.writers import grouping

router = APIRouter(tags=["Groups"])


class Group(BaseModel):
    """A group, with the pens that can name only its members."""

    name: str
    writers: int
    pens: list[str]


class Limit(Form):
    """The group whose members a pen can name."""

    group: str | None = Field(description="Null or empty text lets the pen name everyone.")


@router.get("/groups")
def list_the_groups(console: Console, _: Application) -> list[Group]:
    """Every group that has a member or a pen. A writer's groups are set with `PATCH /api/writers/{writer}`."""
    members, pens = groups.members(console.store), groups.pen_settings(console.store)
    return [
        Group(name=name, writers=len(members.get(name, ())), pens=[each.pen for each in pens if each.group == name])
        for name in sorted({*members, *(each.group for each in pens if each.group)})
    ]


@router.put("/pens/{pen}/group", status_code=204)
async def limit_a_pen_to_a_group(console: Console, token: Application, pen: str, form: Limit) -> None:
    """From its next stroke on, the pen names only members of this group."""
    await console.change(token, lambda site: grouping.set_pens(site, [pen], form.group or ""))
