import json
import signal
import stat
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hivemind_helper.clone.files import read_text
from hivemind_helper.dashboard.browser import opened
from tests.rigs.loopback import wait_for

NOTE = json.dumps({"action": "add", "kind": "note", "text": "Hello"})


def test_every_route_needs_this_runs_token(alice, serve):
    server, other_run = serve(alice), serve(alice)
    for root in ("/", other_run.root, server.root[:-2] + "/", "/%C3%A9/"):
        for route in ("", "form?form=add", "events", "static/main.js"):
            assert server.request(root + route).status == 403
        assert server.request(f"{root}write", NOTE).status == 403
    assert "Hello" not in alice.run("notes").stdout
    assert server.request(f"{server.root}write", NOTE).status == 200
    assert "Hello" in alice.run("notes").stdout


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(alice, serve):
    server = serve(alice)
    foreign = [
        {"Host": f"other.invalid:{server.port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "https://other.invalid"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
    ]
    for headers in foreign:
        assert server.request(server.root, **headers).status == 403
        assert server.request(f"{server.root}write", NOTE, **headers).status == 403
    assert "Hello" not in alice.run("notes").stdout
    local = f"localhost:{server.port}"
    assert server.request(server.root, Host=local, Origin=f"http://{local}").status == 200


def test_the_page_sets_a_strict_policy_and_no_cookie(alice, serve):
    server = serve(alice)
    headers = server.request(server.root).headers
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert "Set-Cookie" not in headers


def test_the_browser_gets_a_private_file_instead_of_the_token(alice, serve, browser, tmp_path):
    record, program = tmp_path / "arguments", tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$@" > {record}\n', encoding="utf-8")
    program.chmod(0o755)
    server = serve(alice, "--port", "0", BROWSER=str(program))
    argument = wait_for(lambda: read_text(str(record)).strip(), "the browser to start")
    file = Path(unquote(urlsplit(argument).path))
    assert server.root.strip("/") not in argument
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with browser.new_page() as page:
        page.goto(argument)
        page.wait_for_url(server.url)
        page.get_by_text("Start your team’s plan").wait_for()
    server.stop()
    assert not file.exists()


def test_a_taken_port_is_one_clear_line(alice, serve):
    port = serve(alice).port
    error = alice.run("open", "--no-browser", "--port", port, code=1).stderr
    assert f"port {port}: address already in use" in error and error.count("\n") == 1


def test_it_refuses_to_start_where_the_remote_has_another_name(alice):
    alice.git("remote", "rename", "origin", "upstream")
    assert "no remote" in alice.run("open", "--no-browser", code=1).stderr
    assert not alice.home.exists()


def test_ctrl_c_ends_it_quietly_with_a_page_open(alice, visit):
    server = visit(alice).server
    server.stop(signal.SIGINT)
    assert (server.returncode, server.errors) == (0, "")


def test_on_macos_a_browser_gets_the_address_on_standard_input(alice, tmp_path, monkeypatch):
    (tmp_path / "osascript").write_text(f'#!/bin/sh\necho "$# $(cat)" > "{tmp_path}/script"\n', encoding="utf-8")
    (tmp_path / "osascript").chmod(0o755)
    alice.add("goal", "g", "G")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("BROWSER", "open")
    monkeypatch.setattr("sys.platform", "darwin")
    with opened("http://127.0.0.1:1/?token=t", alice.clone):
        script = wait_for(lambda: read_text(f"{tmp_path}/script"), "osascript")
    assert script == '0 open location "http://127.0.0.1:1/?token=t"\n'
