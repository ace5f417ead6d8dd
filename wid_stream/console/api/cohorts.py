"""Routes for letting profiles expire, and for erasing a group."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel, Field

from wid_stream.console.api.common import Administrator, Console, Form
from wid_stream.console.api.writers import Name
from wid_stream.writers import cohorts

router = APIRouter(tags=["Cohorts"])


class Expiring(BaseModel):
    """Some of a group's writers, who have the same last day. Null means that they never expire."""

    last_day: date | None
    writers: int


class Cohort(BaseModel):
    """A group, and when its writers expire."""

    name: str
    expiries: list[Expiring]


class Waiting(BaseModel):
    """A writer who is not erased yet, and why."""

    name: str
    reason: str


class Cohorts(BaseModel):
    """Every group, and the writers who have expired but are still there."""

    groups: list[Cohort]
    overdue: list[Waiting]


class Expiry(Form):
    """When to erase."""

    last_day: date | None = Field(description="They are erased after this day, in UTC. Null means never.")


class GroupErasure(BaseModel):
    """Who is erased now, and who follows once no sitting has them."""

    erased: list[str]
    waiting: list[Waiting]
    warnings: list[str]


@router.get("/cohorts")
def list_the_cohorts(console: Console, _: Administrator) -> Cohorts:
    """When each group's writers expire."""
    groups = [
        Cohort(name=name, expiries=[Expiring(last_day=day, writers=count) for day, count in kept_through.items()])
        for name, kept_through in cohorts.listing(console.site)
    ]
    return Cohorts(groups=groups, overdue=[Waiting(**each._asdict()) for each in cohorts.overdue(console.site)])


@router.put("/cohorts/expiry", status_code=204)
async def let_a_group_expire(console: Console, token: Administrator, group: str, form: Expiry) -> None:
    """Set the last day of each writer who is in the group now."""
    await console.change(token, lambda site: cohorts.keep_group_through(site, group, form.last_day))


@router.put("/writers/{writer}/expiry", status_code=204)
async def let_a_writer_expire(console: Console, token: Administrator, name: Name, form: Expiry) -> None:
    """Set one writer's last day."""
    await console.change(token, lambda site: cohorts.keep_writer_through(site, name, form.last_day))


@router.post("/cohorts/erase")
async def erase_a_group(console: Console, token: Administrator, group: str, dry_run: bool = False) -> GroupErasure:
    """Erase its writers for good. Those under a hold, or in a sitting that is not over, follow later."""
    act = cohorts.plan_erasure if dry_run else cohorts.erase_group
    erased, waiting, warnings = await console.change(token, lambda site: act(site, group))
    return GroupErasure(erased=erased, waiting=[Waiting(**each._asdict()) for each in waiting], warnings=warnings)
