import shutil

import pytest
from console_rig import serving


@pytest.fixture
def console(site):
    """With three simulated writers."""
    with serving(site.settings.data) as console:
        yield console


@pytest.fixture
def empty_console(tmp_path):
    with serving(tmp_path / "empty") as console:
        yield console


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=40_000)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a role's link. A script error, a breach of the content policy or a request elsewhere fails the test."""
    faults, contexts = [], []

    def visit(console, role="administrator", **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: console.url in request.url or faults.append(request.url))
        page.goto(f"{console.url}/#token={console.secrets[role]}" if role else console.url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
