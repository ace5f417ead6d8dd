"""The JavaScript pen in real Chromium, on other origins than the daemon's."""

import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from browser_rig import PHONE, Nginx, expect, press
from console_rig import draw, serving
from rig import BEN, ROOT, ZOE, eventually, listening, page_by, real_page

from wid_stream.daemon.broker import free_port

pytestmark = pytest.mark.system

(TEN_LINES,) = re.findall(r"```html\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
SPOOLED = """() => new Promise((resolve) => (indexedDB.open("wid-stream").onsuccess = ({ target }) =>
  (target.result.transaction("messages").objectStore("messages").count().onsuccess =
    (counted) => resolve(counted.target.result))))"""


@pytest.fixture
def page(browser):
    faults = []
    context = browser.new_context(ignore_https_errors=True, viewport={"width": 1100, "height": 900})
    context.set_default_timeout(60_000)
    (page := context.new_page()).on("pageerror", faults.append)
    yield page
    context.close()
    assert not faults


class AppHandler(BaseHTTPRequestHandler):
    """The README's page, and the back end that it needs. `/bundled` has its own copy of the pen."""

    def do_GET(self):
        text = TEN_LINES.replace("https://pens.example.org", self.server.console.url)
        if self.path == "/pen.js":
            self.answer((ROOT / "wid_stream/client/web/pen.js").read_bytes(), "text/javascript")
        elif self.path == "/bundled":
            text = text.replace(f"{self.server.console.url}/pen.js", "/pen.js")
            self.answer(text.replace("const pen =", "const pen = window.pen =").encode(), "text/html")
        else:
            self.answer(text.encode(), "text/html")

    def do_POST(self):
        self.server.issued += 1
        asked = {"pen": "tablet-7", "seconds": self.server.seconds}
        self.answer(self.server.console.application.post("/pen-tokens", json=asked).content, "application/json")

    def answer(self, content, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def app(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), AppHandler) as app:
        app.url, app.issued, app.seconds = f"http://127.0.0.1:{app.server_port}", 0, 900
        threading.Thread(target=app.serve_forever, daemon=True).start()
        with serving(site.settings.data, allowed_origins=app.url) as app.console:
            yield app
            app.shutdown()


def test_the_readmes_ten_lines_name_the_writer_while_tokens_run_out(app, page):
    assert len(TEN_LINES.splitlines()) <= 10
    app.seconds = 3
    page.goto(app.url)
    eventually(lambda: page.evaluate("0") or app.issued >= 2)
    draw(page, page_by(ZOE))
    expect(page.locator("#who")).to_have_text(ZOE)


def test_a_page_on_an_origin_that_is_not_listed_is_refused_and_told_why(app, page):
    unlisted = app.url.replace("127.0.0.1", "localhost")
    page.goto(f"{unlisted}/bundled")
    expect(page.locator("#trouble")).to_contain_text("allowed_origins")
    draw(page, page_by(ZOE)[:5])
    assert page.evaluate("[pen.state, pen.waiting]") == ["refused", 5]
    assert page.evaluate("(url) => import(url).then(() => true, () => false)", f"{app.console.url}/pen.js") is False
    assert app.console.admin.get("/pens").json() == []


def test_a_closed_tabs_ink_is_sent_by_the_next_and_pens_share_a_page(app, page):
    closed = page.context.new_page()
    closed.route("**/pen-token", lambda route: route.abort())
    closed.goto(f"{app.url}/bundled")
    expect(closed.locator("#trouble")).to_contain_text("no token")
    draw(closed, strokes := page_by(BEN))
    closed.evaluate("pen.end()")
    eventually(lambda: closed.evaluate(SPOOLED) == len(strokes) + 1)
    closed.close()

    page.goto(f"{app.url}/bundled")
    page.wait_for_function("pen.verdict?.final")
    assert page.evaluate("[pen.verdict.writer, pen.verdict.strokes]") == [BEN, [0, len(strokes)]]
    eventually(lambda: page.evaluate(SPOOLED) == 0)

    inks = {f"desk-{number}": (ZOE, BEN)[number % 2] for number in range(8)}
    plans = [
        [pen, app.console.application.post("/pen-tokens", json={"pen": pen}).json()["token"], ink]
        for pen, name in inks.items()
        for ink in [[{"x": each.x, "y": each.y} for each in page_by(name, 80)]]
    ]
    many = """([url, plans]) => Promise.all(plans.map(([id, token, ink]) => new Promise((resolve) => {
      const own = new pen.constructor({ url, id, token });
      own.addEventListener("verdict", ({ detail }) => detail.final && resolve(detail.writer));
      for (const stroke of ink) own.write(stroke);
      own.end();
    })))"""
    assert page.evaluate(many, [app.console.url, plans]) == list(inks.values())


def test_only_what_was_meant_as_writing_becomes_ink_on_a_phone(app, browser):
    with browser.new_context(**PHONE, is_mobile=True) as context:
        (page := context.new_page()).goto(f"{app.url}/bundled")
        page.wait_for_function("window.pen")
        gestures = """() => {
          const element = document.body.appendChild(document.createElement("div")), sheet = pen.attach(element);
          let erased = 0;
          sheet.addEventListener("erase", () => erased++);
          const send = (type, pointerType, more) => element.dispatchEvent(new PointerEvent(`pointer${type}`,
            { pointerType, pointerId: pointerType.length, isPrimary: true, buttons: 1, ...more }));
          const gesture = (type, points, last, { down, move } = {}) => {
            send("down", type, down);
            for (let count = 1; count < points; count++) send("move", type, { clientX: count, ...move });
            if (last) send(last, type);
          };
          gesture("touch", 2, "up");
          gesture("touch", 3, "cancel");
          gesture("touch", 4, "up", { move: { width: 90 } });
          gesture("touch", 5); // a palm, which lands just before the stylus
          gesture("pen", 6, "cancel");
          gesture("pen", 7, "up", { down: { button: 5, buttons: 32 }, move: { buttons: 32 } });
          gesture("pen", 8); // its end is never reported
          gesture("pen", 20009, "up");
          gesture("touch", 10, "up");
          return [sheet.strokes.map(({ x, p }) => [x.length, Boolean(p)]), erased, pen.strokes];
        }"""
        kept = [[2, False], [6, True], [8, True], [20_000, True], [9, True]]
        assert page.evaluate(gestures) == [kept, 7, 5]
        assert "finite" in page.evaluate("try { pen.write({ x: [1], y: [NaN] }) } catch (error) { error.message }")


@contextmanager
def notebooks(folder):
    """The example, started by its one command, with nginx in front of it and of its daemon."""
    port, daemon_port, outer, daemon_outer = (free_port() for _ in range(4))
    url, daemon_url = f"https://127.0.0.1:{outer}", f"https://127.0.0.1:{daemon_outer}"
    options = {"port": port, "daemon-port": daemon_port, "broker-port": free_port(), "origin": url}
    words = [f"--{name}={value}" for name, value in (options | {"daemon-url": daemon_url}).items()]
    with subprocess.Popen([sys.executable, ROOT / "examples/notebooks/app.py", *words]) as example:
        try:
            with Nginx(folder / "app", outer, port), Nginx(folder / "daemon", daemon_outer, daemon_port) as proxy:
                eventually(lambda: listening(port) or example.poll() is not None)
                yield url, proxy, lambda: httpx.get(f"http://127.0.0.1:{port}/notebooks", trust_env=False, timeout=60)
        finally:
            example.terminate()
    assert not listening(daemon_port)


@pytest.mark.shared
def test_real_ink_reaches_each_pupils_notebook_once_through_stalls_cuts_and_a_reload(page, tmp_path):
    pupils = {"First": 1, "Second": 3}
    with notebooks(tmp_path) as (url, proxy, read):

        def write(strokes):
            draw(page, strokes)
            press(page, "New sheet")

        page.goto(url)
        for name, writer in pupils.items():
            page.get_by_label("Your name").fill(name)
            press(page, "Sign up")
            expect(page.locator("#task")).to_contain_text("Copy this")
            for number in range(2):
                write(real_page(writer, number))
            press(page, "That is my handwriting")
            expect(page.locator("#who")).to_have_text(f"Welcome, {name}")

        first, second = ([real_page(writer, number) for number in (4, 5)] for writer in pupils.values())
        write(first[0])
        expect(page.locator("#who")).to_have_text("First is writing")
        with proxy.silent():
            write(first[1])
            expect(page.locator("#notice")).to_contain_text("Not connected")
            proxy.__exit__()  # what it held is gone with it
            write(second[0])
            page.reload()
            expect(page.locator("#notice")).to_contain_text("Not connected")
            write(second[1])
            proxy.__enter__()
        expect(page.locator("#who")).to_have_text("Second is writing")
        expect(page.locator("#notice")).to_be_empty()

        def filed():
            return {each["name"]: [len(it["x"]) for own in each["entries"] for it in own] for each in read().json()}

        written = [[len(stroke.x) for sheet in own for stroke in sheet] for own in (first, second)]
        eventually(lambda: page.evaluate(SPOOLED) == 0)
        eventually(lambda: filed()["First"] + filed()["Second"] == written[0] + written[1])
        assert filed()[None] == []
        assert abs(len(filed()["First"]) - len(written[0])) <= 25  # a hand-over is placed to within a few words
        expect(page.locator("section svg")).to_have_count(2)


def test_the_pen_packs_for_npm_and_loads_outside_a_browser(tmp_path):
    npm = shutil.which("npm")
    subprocess.run([npm, "pack", "--silent", ROOT / "wid_stream/client/web"], cwd=tmp_path, check=True)
    (tmp_path / "package.json").write_text("{}")
    subprocess.run([npm, "install", "--offline", "--no-audit", *tmp_path.glob("*.tgz")], cwd=tmp_path, check=True)
    installed = tmp_path / "node_modules/wid-stream-pen"
    assert (installed / json.loads((installed / "package.json").read_text())["types"]).exists()
    script = "import('wid-stream-pen').then((module) => console.log(Object.keys(module).join()))"
    assert subprocess.check_output(["node", "-e", script], cwd=tmp_path, text=True) == "Pen,device\n"
