from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from wid_stream.console import address
from wid_stream.console.api.common import Administrator, Anyone, Console, Form, Key
from wid_stream.db import tokens, writers
from wid_stream.db.tokens import Role, Token
from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE
from wid_stream.wire import iso_time

router = APIRouter(tags=["Access"])


class Grant(Form):
    label: str = Field(description="Whose it is, as the audit log will say.")
    role: Role
    pen: str | None = Field(None, description="The pen that a pad writes as.")


class Granted(Grant):
    id: int
    created: str
    revoked: str | None


class Issued(Granted):
    secret: str
    link: str


class Caller(Granted):
    sufficiency: int = Field(description="Characters needed for a verdict of `identified` or `unknown`.")
    quick_profile: int = QUICK_PROFILE
    full_profile: int = FULL_PROFILE
    largest_upload_mb: int


class Entry(BaseModel):
    time: str
    actor: str
    action: str
    writer: str | None
    detail: str


def _granted(token: Token) -> Granted:
    created, revoked = iso_time(token.created_at), iso_time(token.revoked_at) if token.revoked_at else None
    return Granted(id=token.id, label=token.label, role=token.role, pen=token.pen, created=created, revoked=revoked)


@router.get("/me")
async def who_am_i(console: Console, token: Anyone) -> Caller:
    """This token, and the limits that the pages show."""
    limits = console.settings.model_dump(include={"sufficiency", "largest_upload_mb"})
    return Caller(**dict(_granted(token)), **limits)


@router.get("/tokens")
def list_the_tokens(console: Console, _: Administrator) -> list[Granted]:
    """Revoked ones too, since the audit log refers to them."""
    return [_granted(each) for each in tokens.listing(console.store)]


@router.post("/tokens")
def make_a_token(console: Console, token: Administrator, request: Request, form: Grant) -> Issued:
    """Its secret is in this answer, and can never be shown again."""
    made, secret = tokens.create(console.store_for(token), form.label, form.role, form.pen)
    return Issued(**dict(_granted(made)), secret=secret, link=address.link(console.settings, secret, request.url.port))


@router.delete("/tokens/{number}", status_code=204)
def revoke_a_token(console: Console, token: Administrator, number: Key) -> None:
    """It is refused from the next request on."""
    tokens.revoke(console.store_for(token), number)


@router.get("/audit")
def read_the_audit_log(
    console: Console, _: Administrator, limit: Annotated[int, Query(ge=1, lt=2**53)] = 200
) -> list[Entry]:
    """Who did what, newest first. An erased writer is not named."""
    return [
        Entry(time=iso_time(each.at), actor=each.actor, action=each.action, writer=each.name, detail=each.detail)
        for each in writers.audit_log(console.store, latest=limit)[::-1]
    ]
