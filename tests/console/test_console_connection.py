"""The pages behind a real HTTPS proxy that falls silent, and signing in and out across tabs."""

import pytest
from browser_rig import Nginx, expect, go, press, upload
from console_rig import as_file, serving
from rig import STRANGER, ZOE, page_by

from wid_stream.daemon.broker import free_port

pytestmark = pytest.mark.system


def test_behind_nginx_the_pages_work_and_say_so_when_the_network_falls_silent(site, visit, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    with (
        serving(site.settings.data, behind_proxy=True, console_url=url) as console,
        Nginx(tmp_path / "nginx", port, console.port) as nginx,
    ):
        console.url = url
        live, board = (visit(console, role, ignore_https_errors=True) for role in ("administrator", "invigilator"))
        go(live, "Writers")
        press(live, "Enroll from files")
        live.get_by_label("Name").fill("New")
        upload(live, "Ink files", "large.json", as_file(page_by(STRANGER)) + b" " * 3_000_000)
        press(live, "Enroll")
        expect(live.locator(".toast")).to_contain_text("Enrolled New")
        go(live, "Live")
        console.write("first", page_by(ZOE))
        expect(live.locator("tbody")).to_contain_text(ZOE)
        board.goto(f"{url}/#{console.open_sitting([ZOE])}")
        expect(board.locator(".seat")).to_have_count(1)

        with nginx.silent():
            for page in (live, board):
                expect(page.locator("#connection")).to_contain_text("Reconnecting")
            expect(live.locator(".heading .badge")).to_contain_text("Reconnecting")
            console.write("second", page_by(ZOE)[:20])
        expect(live.locator("tbody")).to_contain_text("second")
        expect(live.locator(".heading .badge")).to_contain_text("Connected")
        for page in (live, board):
            expect(page.locator("#connection")).to_be_empty()


def test_a_page_opened_during_an_outage_appears_when_it_is_over(empty_console, visit):
    page = visit(empty_console)
    go(page, "Live")
    page.route("**/api/**", lambda route: route.fulfill(status=502, body="Bad Gateway"))
    page.get_by_role("link", name="Access").click()
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    page.unroute("**/api/**")
    expect(page.locator("h1")).to_have_text("Access")


def test_every_tab_follows_a_sign_in_and_a_bad_link_changes_nothing(console, visit):
    first = visit(console)
    go(first, "Live")
    console.write("desk", page_by(ZOE))
    expect(first.locator("tbody")).to_contain_text(ZOE)
    revoked = console.admin.post("/tokens", json={"label": "old", "role": "invigilator"}).json()
    console.admin.delete(f"/tokens/{revoked['id']}").raise_for_status()

    second = first.context.new_page()
    for secret in (console.secrets["pad"][:-9], revoked["secret"], ""):
        second.goto(f"{console.url}/#token={secret}")
        expect(second.locator("dialog")).to_contain_text("still signed in as the administrator")
        assert "token" not in second.url
        press(second, "Close")
    expect(first.locator("tbody")).to_contain_text(ZOE)

    second.goto(f"{console.url}/#token={console.secrets['pad']}")
    for page in (first, second):
        expect(page.locator("#who")).to_contain_text("the pad")
    assert ZOE not in first.locator("body").inner_text()
    press(second, "Sign out")
    press(second.locator("dialog"), "Sign out")
    expect(first.locator("h1")).to_have_text("Sign in")
    first.get_by_label("Link or token").fill("wid_mistyped")
    first.keyboard.press("Enter")
    expect(first.locator(".faults")).to_contain_text("cut off, mistyped or revoked")


def test_revoking_names_the_token_and_warns_of_the_last_administrator(empty_console, visit):
    page = visit(empty_console)
    go(page, "Access")
    press(page.get_by_role("row", name="the invigilator").first, "Revoke")
    expect(page.locator("dialog")).to_contain_text("The token of the invigilator")
    expect(page.locator("dialog .notice")).to_have_count(0)
    press(page, "Cancel")
    press(page.get_by_role("row", name="(you)"), "Revoke")
    expect(page.locator("dialog .notice")).to_contain_text("the last administrator's token")
    press(page.locator("dialog"), "Revoke")
    expect(page.locator(".sign-in")).to_contain_text("Your token was revoked")
