"""A daemon with its console, in a thread of this process; and a stylus for Chromium."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import httpx
import msgspec
import numpy as np
from rig import eventually, site_at

from wid_stream.cli.serve import running
from wid_stream.client.access import broker_nodes
from wid_stream.client.pen import Pen
from wid_stream.daemon.broker import free_port
from wid_stream.db import tokens
from wid_stream.ink.stroke import Ink

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
FORMULA = "=1+1"
PAD_PEN = "tablet-1"


def as_file(strokes):
    return msgspec.json.encode(Ink(strokes))


class Console:
    def __init__(self, site, service, port):
        self.site, self.service, self.port = site, service, port
        self.url, self.clients = f"http://127.0.0.1:{port}", []
        self.secrets = {
            role: tokens.create(site.store, f"the {role}", role, PAD_PEN if role == "pad" else None)[1]
            for role in tokens.ROLES
        }
        self.admin, self.invigilator, self.pad, self.application = map(self.client, self.secrets.values())

    def client(self, secret=None, **options):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        defaults = {
            "base_url": f"{self.url}/api",
            "headers": headers,
            "timeout": 90,
            "trust_env": False,
            "verify": False,
        }
        self.clients.append(httpx.Client(**defaults | options))
        return self.clients[-1]

    def write(self, pen, strokes, end=False):
        """Over MQTT. Returns the session."""
        with Pen(pen, nodes=broker_nodes(self.site.settings), spool=False) as sender:
            session = sender.session
            for stroke in strokes:
                sender.write(stroke)
            if end:
                sender.end()
            assert sender.flush(90)
        return session

    def enroll(self, name, pages):
        for page in pages:
            done = self.admin.post("/writers", params={"name": name}, content=as_file(page)).raise_for_status().json()
        return done

    def writer(self, name):
        return next(f"/writers/{each['id']}" for each in self.admin.get("/writers").json() if each["name"] == name)

    def open_sitting(self, candidates, name="Exam", pens=None):
        pens = pens or [f"desk-{number}" for number in range(len(candidates))]
        rows = [(each, pen, f"A{number + 1}") for number, (each, pen) in enumerate(zip(candidates, pens, strict=True))]
        made = self.invigilator.post("/sittings", params={"name": name}, content=seat_plan(rows)).raise_for_status()
        path = f"/sittings/{made.json()['id']}"
        self.invigilator.post(f"{path}/open").raise_for_status()
        return path

    def seats(self, sitting):
        return self.invigilator.get(sitting).json()["report"]["seats"]


def seat_plan(rows):
    quoted = (",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)
    return "\n".join(["candidate,pen,seat", *quoted]).encode()


@contextmanager
def serving(folder, **settings):
    site, started = site_at(folder, embedded_port=free_port(), http_port=0, **settings), Future()
    stop = threading.Event()

    async def serve():
        ports = []
        try:
            async with running(site, ports.append) as service:
                started.set_result((service, ports[0]))
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    try:
        console = Console(site, *started.result(120))
        eventually(lambda: console.service.status.health.ready)
        yield console
        for client in console.clients:
            client.close()
    finally:
        stop.set()
        thread.join()
        site.store.close()


_DRAW = """async ([strokes, pointerType, width]) => {
  const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
  const event = (type, [x, y], more) => new PointerEvent(type, {
    pointerType, width, pointerId: 7, pressure: 0.5, buttons: 1,
    clientX: box.left + x, clientY: box.top + y, ...more });
  for (const points of strokes) {
    canvas.dispatchEvent(event("pointerdown", points[0]));
    for (let first = 1; first < points.length; first += 4) {
      const some = points.slice(first, first + 4), coalescedEvents = some.map((point) => event("pointermove", point));
      canvas.dispatchEvent(event("pointermove", some.at(-1), { coalescedEvents }));
    }
    canvas.dispatchEvent(event("pointerup", points.at(-1)));
    await new Promise((resolve) => setTimeout(resolve));
  }
}"""


def draw(page, strokes, pointer="pen", width=1):
    """Fits the ink to the sheet. Three points in four arrive only as coalesced events."""
    box, everything = page.locator("canvas").bounding_box(), np.concatenate([each.points() for each in strokes])
    scale = min((box["width"] - 60) / np.ptp(everything.real), (box["height"] - 80) / np.ptp(everything.imag))
    corner = complex(everything.real.min(), everything.imag.min())
    paths = [(each.points() - corner) * scale + (30 + 40j) for each in strokes]
    page.evaluate(_DRAW, [[np.column_stack([path.real, path.imag]).tolist() for path in paths], pointer, width])
