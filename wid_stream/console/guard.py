"""What every request must pass before any of its body is read."""

from contextlib import suppress
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from wid_stream.db import tokens
from wid_stream.db.database import DATABASE_ERRORS, cause_of
from wid_stream.db.store import Store
from wid_stream.exams.evidence.page import STYLE_SOURCE
from wid_stream.hosts import as_ip, is_loopback
from wid_stream.settings import Settings
from wid_stream.wire import LARGEST_MESSAGE

MALFORMED, BAD_TOKEN, FORBIDDEN, UNAVAILABLE = 4400, 4401, 4403, 4503  # a socket's close codes, after HTTP's statuses
ENCRYPTED = ("https", "wss")
PEN_MODULE = "/pen.js"
MONITORED = ("/health", "/ready", "/metrics")
HEADERS = {
    # Evidence is shown in a frame that inherits this policy, hence its style sheet's hash.
    "Content-Security-Policy": f"default-src 'none'; script-src 'self'; style-src 'self' {STYLE_SOURCE}; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# So that an app which is reloaded during an outage still has its pen.
MODULE_HEADERS = HEADERS | {"Cache-Control": "max-age=300, stale-while-revalidate=2592000", "Vary": "Origin"}


def is_public(path: str) -> bool:
    """What monitors read, and the pages' own files, hold nothing about anyone."""
    return path in ("/", PEN_MODULE, *MONITORED) or path.startswith("/static/")


def no_token() -> HTTPException:
    """The refusal for a token that is missing, wrong or revoked."""
    detail = "send a token that is in force, as `Authorization: Bearer TOKEN`"
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def bearer(headers: Headers) -> str:
    """The secret that a request carries, if any."""
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def dismiss(socket: WebSocket, code: int, reason: str) -> None:
    """Close a socket, and say why."""
    with suppress(WebSocketDisconnect, RuntimeError):  # the pen may have gone first
        await socket.close(code, reason)


class Guard:
    """Checks the address, the origin, the token and the size.

    There are no cookies, so another site's page has no credential to borrow. Unless its origin is listed in the
    settings, its requests are refused anyway.
    """

    def __init__(self, app: ASGIApp, settings: Settings, store: Store) -> None:
        self.app, self.settings, self.store = app, settings, store
        self.public = str(settings.console_url or "").rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await self._guard_socket(scope, receive, send)

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(MODULE_HEADERS if scope["path"] == PEN_MODULE else HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_route_taken(scope, headers)
            if not is_public(scope["path"]):
                self._check_origin(headers)
                token = scope["token"] = await self._token(headers)
                limit = LARGEST_MESSAGE if token.role == "pad" else self.settings.largest_upload_mb * 2**20
                receive = _limited(receive, headers, limit)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, send_protected)
        else:
            await self.app(scope, receive, send_protected)

    async def _guard_socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A browser can put no token into a handshake, so the route asks for that."""
        try:
            self._check_route_taken(scope, headers := Headers(scope=scope))
            self._check_origin(headers)
        except HTTPException as refusal:
            # A page is not shown why a handshake failed, but it is shown why a socket was closed.
            await (socket := WebSocket(scope, receive, send)).accept()
            await dismiss(socket, FORBIDDEN, refusal.detail)
        else:
            await self.app(scope, receive, send)

    def _check_route_taken(self, scope: Scope, headers: Headers) -> None:
        try:
            host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
        except ValueError:
            host = ""
        # A name can be pointed at this machine by whoever owns it. A monitor's bare address cannot.
        if scope["path"] in MONITORED and as_ip(host):
            return
        if not (is_loopback(host) or host == urlsplit(self.public).hostname):
            raise HTTPException(400, "the console is not served under this name; see the setting console_url")
        local = is_loopback(host) and is_loopback((scope.get("client") or ("",))[0])
        proxied = self.settings.behind_proxy and headers.get("x-forwarded-proto") in ENCRYPTED
        if not (local or proxied or scope["scheme"] in ENCRYPTED):
            raise HTTPException(403, "use HTTPS; a proxy must say that it did, with X-Forwarded-Proto: https")

    def _check_origin(self, headers: Headers) -> None:
        if headers.get("origin") in self.settings.allowed_origins:
            return
        own = (None, self.public or None, f"http://{headers['host']}", f"https://{headers['host']}")
        if headers.get("origin") not in own or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "requests from other sites are refused, unless allowed_origins lists them")

    async def _token(self, headers: Headers) -> tokens.Token:
        try:
            token = await run_in_threadpool(tokens.verify, self.store, bearer(headers))
        except DATABASE_ERRORS as error:
            raise HTTPException(503, f"the store cannot be used: {cause_of(error)}") from None
        if not token:
            raise no_token()
        return token


def _limited(receive: Receive, headers: Headers, limit: int) -> Receive:
    too_large = HTTPException(413, f"send at most {limit >> 20} MB at a time")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counting() -> Message:  # a chunked body declares no length
        nonlocal received
        message = await receive()
        if (received := received + len(message.get("body", b""))) > limit:
            raise too_large
        return message

    return counting
