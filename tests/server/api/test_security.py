"""Tokens, secrets and limits."""

import contextlib
import json
import resource
import socket

import pytest
from harness import AWAIT_READ, PATIENCE_S, contents, refusal, wait_for
from server.served import read_events

SECRET = "hf_0123456789abcdefghij"


@pytest.fixture(autouse=True)
def one_job(project):
    project.recipe("a", "true")
    project.commit()


def connect(service):
    return socket.create_connection(("127.0.0.1", service.port), timeout=PATIENCE_S)


def status_of(service, request):
    with connect(service) as connection:
        connection.sendall(request)
        return int(connection.recv(12).split()[1])


def test_tokens_are_hashed_expire_are_revoked_and_changes_are_audited(project, service):
    made = service.start().call("POST", "tokens", {"role": "operator", "name": "gitlab"}).json
    assert service.call("POST", "pipelines", {"jobs": ["a"]}, token=made["token"]).status == 201
    with service.open("GET", "events", token=made["token"]) as feed:
        project.call("token", "revoke", made["id"])
        list(read_events(feed))
    assert service.call("GET", "pipelines", token=made["token"]).status == 401
    entries = service.get("audit")["entries"]
    assert [one["action"] for one in entries[:3]] == ["token revoke", "POST /api/v1/pipelines", "POST /api/v1/tokens"]
    assert (entries[1]["actor"], json.loads(entries[1]["detail"])) == ("gitlab (token 2)", {"jobs": ["a"]})
    service.settle()
    assert not any(
        made["token"][7:].encode() in data for data in [*contents(project.state).values(), service.log.read_bytes()]
    )
    service.sql("UPDATE tokens SET expires_at = unixepoch() * 1000000")
    assert service.call("GET", "pipelines").status == 401


def test_public_lets_anyone_read_and_nobody_write(project, service):
    service.start(project.tree, "--public")
    calls = (
        ("GET", "pipelines"),
        ("HEAD", "/metrics"),
        ("POST", "pipelines"),
        ("GET", "tokens"),
        ("GET", "projects/p/plan"),
    )
    assert [service.call(*call, token=None).status for call in calls] == [200, 200, 401, 401, 401]


def test_secrets_reach_only_their_scopes_and_are_masked_however_they_are_split(project, service):
    project.write("await_read.py", AWAIT_READ)
    slowly = 'printf %s "${TOKEN%%abc*}"; python3 await_read.py; echo "abc${TOKEN#*abc}"'
    at_the_line_limit = f"head -c {2**20 - 8} /dev/zero | tr '\\0' x; {slowly}"
    project.recipe(
        "a", f'echo "$TOKEN [$OTHER]"; {slowly}; {at_the_line_limit}; echo "KeyError: $TOKEN"; false', launcher="node"
    )
    project.commit()
    settings = json.loads((project.tree / "meshci.yaml").read_text())
    settings["scopes"]["release"] = settings["scopes"]["nightly"]
    project.write("meshci.yaml", json.dumps(settings))
    secrets = {"TOKEN": {"file": service.secret("t", SECRET)}, "OTHER": {"file": "t", "scopes": ["release"]}}
    service.configure({"secrets": secrets})
    assert "***" in json.dumps(service.start().run()["a"]["diagnosis"])
    assert [line.lstrip("x") for line in project.log("a")] == ["*** []", "***", "***", "KeyError: ***"]
    assert not any(SECRET.encode() in data for data in contents(project.state).values())


def test_no_revision_is_an_option_and_no_name_is_a_path(project, service):
    service.configure(from_git=True)
    service.start()
    made = project.marks / "made"
    for asked in (
        {"ref": f"--output={made}"},
        {"changed_since": f"--output={made}"},
        {"scope": "../.."},
        {"project": "../p"},
    ):
        assert service.call("POST", "pipelines", asked).status == 422
    assert service.call("POST", "bisections", {"job": "a", "good": f"--output={made}"}).status == 422
    service.run()
    for path in ("pipelines/1/jobs/..%2F..%2Fmeshci.db/log", "projects/..%2Fp/nodes", "/../meshci.db", "pipelines/1e0"):
        assert service.call("GET", path).status == 404
    service.configure({"git": f"--upload-pack=touch {made}"}, from_git=True)
    assert "not a git URL" in refusal(project.call("serve", "--config", service.file, "--check"))
    assert not made.exists()


def test_a_token_in_a_git_url_is_kept_out_of_errors(service, peers):
    remote = peers()
    remote.refusals = [(401, {"WWW-Authenticate": "Basic"})] * 9
    service.configure({"git": remote.url.replace("://", f"://{SECRET}@")}, from_git=True)
    reply = service.start().call("POST", "pipelines")
    assert (reply.status, "git fetch failed" in reply.text) == (503, True)
    assert SECRET not in reply.text + service.log.read_text()


def test_each_limit_gets_a_clear_refusal(service):
    service.configure(limits={"body_kib": 64, "failed_logins": 3})
    service.start()
    for body, status in (
        (b" " * 70_000, 413),
        (b"[" * 60_000, 400),
        (b'{"scope": "\xff"}', 400),
        (b'{"jobs": {"a": 1}}', 400),
    ):
        reply = service.call("POST", "pipelines", body)
        assert (reply.status, reply.json["status"]) == (status, status)
    chunked = b"POST /hooks/p HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n20000\r\n" + b"x" * 0x20000
    for request, status in (
        (chunked, 413),
        (chunked.replace(b"20000\r\n", b""), 431),
        (b"GET / HTTP/1.1\r\nX: " + b"x" * 20_000 + b"\r\n\r\n", 431),
        (b"\x16\x03\x01\x02\x00\r\n\r\n", 400),
        (b"GET /%zz HTTP/1.1\r\n\r\n", 400),
        (b"POST /hooks/p HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 5\r\n\r\n", 100),
    ):
        assert status_of(service, request) == status
    assert [service.call("GET", "pipelines", token="wrong").status for _ in range(5)] == [401] * 3 + [429] * 2
    assert service.call("GET", "pipelines").status == 200


def test_a_client_that_falls_silent_is_let_go(service):
    service.configure(limits={"idle": "0:02"})
    with connect(service.start()) as idle:
        assert status_of(service, b"GET / HTTP/1.1\r\nHost:") == 408
        assert idle.recv(1) == b""


def test_a_thousand_connections_from_one_address_are_served_and_more_than_the_limit_are_told(service):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    service.configure(limits={"connections": 1100, "idle": "5:00"})
    service.start()
    with contextlib.ExitStack() as stack:
        many = [stack.enter_context(connect(service)) for _ in range(1100)]
        assert service.call("GET", "/healthz").status == 503
        for connection in many:
            connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert {connection.recv(12) for connection in many} == {b"HTTP/1.1 200"}
    wait_for(lambda: service.call("GET", "/healthz").status == 200)


def test_viewers_that_read_nothing_hold_up_no_pipeline(project, service):
    project.recipe("a", "seq -f %0500g 40000", launcher="node")
    project.commit()
    service.start().begin()
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(service.open("GET", "pipelines/1/jobs/a/log/live"))
        assert (service.ended(1)["status"], service.run()["a"]["status"]) == ("passed", "passed")
