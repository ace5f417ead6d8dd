"""Routes for tokens and the audit log."""

import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from wid_stream.console import address
from wid_stream.console.api.common import Administrator, Anyone, Application, Console, Form, Key
from wid_stream.console.guard import bearer
from wid_stream.db import tokens, writers
from wid_stream.db.tokens import Role, Token
from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE
from wid_stream.wire import iso_time

router = APIRouter(tags=["Access"])


class Grant(Form):
    """What a new token is for."""

    label: str = Field(description="Whose it is, as the audit log will say.")
    role: Role
    pen: str | None = Field(None, description="The pen that a pad writes as.")


class Granted(Grant):
    """A token, without its secret."""

    id: int
    created: str
    revoked: str | None


class Issued(Granted):
    """A new token, with its secret and the link that signs in with it."""

    secret: str
    link: str


class SignedIn(BaseModel):
    """What a browser keeps."""

    secret: str


class PenRequest(Form):
    """What an app's back end asks for, on behalf of one of its pages."""

    pen: str = Field(description="The one pen that the token may write as.")
    seconds: int = Field(900, ge=1, le=86_400, description="For how long.")


class IssuedForPen(BaseModel):
    """A token for the JavaScript pen."""

    token: str
    pen: str
    expires: str


class Caller(Granted):
    """The token that asks, and the limits that apply to it."""

    sufficiency: int = Field(description="Characters needed for a verdict of `identified` or `unknown`.")
    quick_profile: int = QUICK_PROFILE
    full_profile: int = FULL_PROFILE
    largest_upload_mb: int


class Entry(BaseModel):
    """One line of the audit log."""

    time: str
    actor: str
    action: str
    writer: str | None
    detail: str


def _granted(token: Token) -> Granted:
    expired_at = token.expires_at if token.expires_at and token.expires_at < time.time() else None
    ended_at = token.revoked_at or expired_at  # the first start's link, if nobody used it
    created, revoked = iso_time(token.created_at), iso_time(ended_at) if ended_at else None
    return Granted(id=token.id, label=token.label, role=token.role, pen=token.pen, created=created, revoked=revoked)


@router.get("/me")
async def who_am_i(console: Console, token: Anyone) -> Caller:
    """This token, and the limits that the pages show."""
    limits = console.settings.model_dump(include={"sufficiency", "largest_upload_mb"})
    return Caller(**dict(_granted(token)), **limits)


@router.post("/sign-in")
def sign_in(console: Console, token: Anyone, request: Request) -> SignedIn:
    """The secret to use from now on. The first start's link gets a new one, and stops working."""
    if not (secret := tokens.sign_in(console.site_of(token).store, token, bearer(request.headers))):
        raise HTTPException(401, "this link has been used")
    return SignedIn(secret=secret)


@router.get("/tokens")
def list_the_tokens(console: Console, _: Administrator) -> list[Granted]:
    """Revoked ones too, since the audit log refers to them."""
    return [_granted(each) for each in tokens.listing(console.store)]


@router.post("/tokens")
def make_a_token(console: Console, token: Administrator, request: Request, form: Grant) -> Issued:
    """Its secret is in this answer, and can never be shown again."""
    made, secret = tokens.create(console.site_of(token).store, form.label, form.role, form.pen)
    return Issued(**dict(_granted(made)), secret=secret, link=address.link(console.settings, secret, request.url.port))


@router.delete("/tokens/{number}", status_code=204)
def revoke_a_token(console: Console, token: Administrator, number: Key) -> None:
    """It is refused from the next request on."""
    tokens.revoke(console.site_of(token).store, number)


@router.post("/pen-tokens")
def make_a_token_for_a_pen(console: Console, token: Application, form: PenRequest) -> IssuedForPen:
    """It lets a page write as one pen and hear that pen's verdicts, and opens no other route."""
    made, secret = tokens.issue_for_pen(console.store, token, form.pen, form.seconds)
    return IssuedForPen(token=secret, pen=made.pen, expires=iso_time(made.expires_at))


@router.get("/audit")
def read_the_audit_log(
    console: Console, _: Administrator, limit: Annotated[int, Query(ge=1, lt=2**53)] = 200
) -> list[Entry]:
    """Who did what, newest first. An erased writer is not named."""
    return [
        Entry(time=iso_time(each.at), actor=each.actor, action=each.action, writer=each.name, detail=each.detail)
        for each in writers.audit_log(console.store, latest=limit)[::-1]
    ]
