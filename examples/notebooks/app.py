"""A class shares one tablet, and each pupil's ink lands in their own notebook.

    python examples/notebooks/app.py

It starts a daemon of its own and serves the app on another origin. All is forgotten when it stops. It has no sign-in,
so it listens on loopback only; a real app checks who is asking before it hands out a token or a notebook.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections import defaultdict
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.error import HTTPError

import aiomqtt
import uvicorn
from fastapi import Body, FastAPI, HTTPException
from fastapi import Path as InPath
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from wid_stream import broker_nodes, load_settings

GROUP = "the class"
PenId = Annotated[str, InPath(pattern=r"^tablet-[0-9a-f]{8}$")]  # so that no page gets to write as another app's pen


class Daemon:
    """The daemon's HTTP API, with an application's token. That token must never reach a page."""

    def __init__(self, url, token):
        self.url, self.token = url, token

    def __call__(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api{path}", body and json.dumps(body).encode(), headers)
        request.method = method
        try:
            with urllib.request.urlopen(request, timeout=120) as response:
                return json.loads(response.read() or "null")
        except HTTPError as refusal:
            raise HTTPException(refusal.code, json.load(refusal)["detail"]) from None
        except OSError:
            raise HTTPException(503, "the daemon cannot be reached") from None


class Notebooks:
    """The ink that came by each route."""

    def __init__(self):
        self.strokes = {}  # by pen, session and number: the stroke's route, turn and points

    async def follow(self, broker):
        while True:
            try:
                async with aiomqtt.Client(**broker.beside_daemon().options) as client:
                    await client.subscribe("wid/routes/+/+", qos=1)
                    async for message in client.messages:
                        self.file(message.topic.value.split("/")[-2], json.loads(message.payload))
            except aiomqtt.MqttError as error:
                print(f"no ink is being filed: {error}", file=sys.stderr)
                await asyncio.sleep(1)

    def file(self, route, message):
        # Later ink for a stroke replaces earlier, which takes care of repeats and of corrections.
        for stroke in message.get("ink", ()):
            place = message["pen"], message["session"], stroke["seq"]
            self.strokes[place] = route, message["turn"], {"x": stroke["x"], "y": stroke["y"]}

    def entries(self):
        """By route, a list of strokes for each turn."""
        turns = defaultdict(lambda: defaultdict(list))
        for (pen, session, _), (route, turn, stroke) in sorted(self.strokes.copy().items()):
            turns[route][pen, session, turn].append(stroke)
        return {route: list(own.values()) for route, own in turns.items()}


def build_app(daemon, address_for_pages, broker):
    notebooks = Notebooks()

    @asynccontextmanager
    async def following(_app):
        task = asyncio.create_task(notebooks.follow(broker))
        yield
        task.cancel()

    app = FastAPI(lifespan=following)

    @app.get("/daemon")
    def where_the_daemon_is():
        return address_for_pages

    @app.get("/pen.js")
    def the_pen():
        """An app with a bundler takes this from the npm package."""
        return FileResponse(str(files("wid_stream.client") / "web" / "pen.js"))

    @app.post("/pens/{pen}/token")
    def pen_token(pen: PenId):
        return daemon("POST", "/pen-tokens", {"pen": pen})["token"]

    @app.put("/pens/{pen}/sign-up")
    def begin_signing_up(pen: PenId, name: Annotated[str, Body(embed=True)]):
        abandon_signing_up(pen)
        daemon("PUT", f"/enrollments/{pen}", {"name": name})

    @app.delete("/pens/{pen}/sign-up")
    def abandon_signing_up(pen: PenId):
        if any(each["pen"] == pen for each in daemon("GET", "/enrollments")):
            daemon("DELETE", f"/enrollments/{pen}")

    @app.post("/pens/{pen}/sign-up")
    def finish_signing_up(pen: PenId):
        pupil = daemon("POST", f"/enrollments/{pen}/confirm")
        daemon("PATCH", f"/writers/{pupil['id']}", {"route": f"notebook-{pupil['id']}", "groups": [GROUP]})
        daemon("PUT", f"/pens/{pen}/group", {"group": GROUP})
        return pupil

    @app.get("/notebooks")
    def read_the_notebooks():
        entries = notebooks.entries()
        pupils = [(each["name"], each["route"]) for each in daemon("GET", "/writers") if each["route"]]
        return [{"name": name, "entries": entries.get(route, [])} for name, route in [*pupils, (None, "default")]]

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


@contextmanager
def own_daemon(origin, http_port, broker_port):
    """Yields its API, and the way to its broker."""
    with TemporaryDirectory() as data:
        settings = f'routing = true\nallowed_origins = ["{origin}"]\n'
        Path(data, "settings.toml").write_text(f"{settings}http_port = {http_port}\nembedded_port = {broker_port}\n")
        command, options = [sys.executable, "-m", "wid_stream"], {"env": os.environ | {"WID_STREAM_DATA": data}}
        words = ["tokens", "create", "notebooks", "--role", "application", "--bare"]
        made = subprocess.run([*command, *words], capture_output=True, text=True, check=True, **options)
        daemon = Daemon(f"http://127.0.0.1:{http_port}", made.stdout.strip())
        with subprocess.Popen([*command, "serve"], **options) as process:
            try:
                while not is_ready(daemon):
                    if process.poll() is not None:
                        sys.exit("the daemon did not start")
                    time.sleep(0.2)
                yield daemon, broker_nodes(load_settings(data=Path(data)))[0]
            finally:
                process.terminate()


def is_ready(daemon):
    with suppress(HTTPException):
        return bool(daemon("GET", "/me"))
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8480, help="the app's")
    parser.add_argument("--daemon-port", type=int, default=8481)
    parser.add_argument("--broker-port", type=int, default=8482)
    parser.add_argument("--origin", help="where people open the app, if that is through a proxy")
    parser.add_argument("--daemon-url", help="and where its pages reach the daemon")
    args = parser.parse_args()
    origin = args.origin or f"http://127.0.0.1:{args.port}"
    with own_daemon(origin, args.daemon_port, args.broker_port) as (daemon, broker):
        app = build_app(daemon, args.daemon_url or daemon.url, broker)
        print(f"Open the notebooks at {origin}/", flush=True)
        # uvicorn raises the stop signal again when it is done, and that must not skip the cleaning up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.run(app, port=args.port, log_level="warning")
