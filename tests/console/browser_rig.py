"""What a person does in the console's pages, and nginx to put in front of them."""

import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import trustme
from rig import ROOT, eventually, listening

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}
AXE = ROOT / "node_modules/axe-core/axe.min.js"

# What reaches past the window's edge, unless it is in a picture that is there to be scrolled.
OVERFLOWING = """() => [...document.querySelectorAll("body *")]
  .filter((each) => !each.closest(".picture, .unseen, bdi") && each.getBoundingClientRect().right > innerWidth + 1)
  .map((each) => each.outerHTML.slice(0, 120))"""
VIOLATIONS = """async () => (await axe.run({ iframes: false, preload: false, resultTypes: ["violations"] })).violations
  .filter((each) => ["serious", "critical"].includes(each.impact))
  .map((each) => `${each.id}: ${each.nodes.map((node) => node.html.slice(0, 120))}`)"""


def expect(thing):
    from playwright.sync_api import expect  # the other tests must be collected without it

    return expect(thing)


def violations_on(page):
    """What axe-core takes for a serious fault of accessibility."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8"))
    return page.evaluate(VIOLATIONS)


def faults_on(page):
    return page.evaluate(OVERFLOWING) + violations_on(page)


def press(scope, label):
    scope.get_by_role("button", name=label, exact=True).click()


def go(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text(title)


def upload(page, label, name, content):
    upload_all(page, label, {name: content})


def upload_all(page, label, contents):
    files = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in contents.items()]
    page.get_by_label(label).set_input_files(files)


class Nginx:
    """One process, configured as docs/console.md says, with a certificate for loopback."""

    def __init__(self, folder, port, upstream):
        folder.mkdir()
        issued = trustme.CA().issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(folder / "console.crt")
        issued.private_key_pem.write_to_path(folder / "console.key")
        (server,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/console.md").read_text("utf-8"), re.DOTALL)
        server = server.replace("443", f"127.0.0.1:{port}").replace(":8470;", f":{upstream};")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        paths = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
        main = "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {paths} {server} }}")
        self.folder, self.port = folder, port

    def __enter__(self):
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        self.process = subprocess.Popen([program, "-p", self.folder, "-e", "error.log", "-c", "nginx.conf"])
        eventually(lambda: listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def silent(self):
        """Connections stay open, and nothing comes through them."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)
