"""What the service gives the dashboard. tests/web has the dashboard itself."""

import gzip
import os
import signal

import pytest
from harness import refusal, wait_for
from training import add_job, commit_with, curve


def cookie_of(service, **headers):
    return service.call("POST", "session", headers=headers).headers["Set-Cookie"]


def test_the_page_needs_no_token_and_may_run_only_its_own_script(service):
    service.start()
    page = service.call("GET", "/", token=None)
    policy = page.headers["Content-Security-Policy"]
    assert ("default-src 'none'" in policy, "frame-ancestors 'none'" in policy, "unsafe" in policy) == (
        True,
        True,
        False,
    )
    with service.open("GET", "/", token=None, headers={"Accept-Encoding": "gzip"}) as packed:
        assert gzip.decompress(packed.read()).decode() == page.text
    assert service.call("GET", "/", token=None, headers={"If-None-Match": page.headers["ETag"]}).status == 304


def test_a_cookie_changes_nothing_for_another_site(project, service):
    project.recipe("a", "true")
    service.start()
    assert ("Secure" in cookie_of(service), "Secure" in cookie_of(service, Origin="https://ci")) == (False, True)
    cookie = {"Cookie": "other=1; " + cookie_of(service).partition(";")[0]}
    own = {"Meshci-Dashboard": "1"}
    for method, path, headers, status in [
        ("GET", "pipelines", {}, 200),
        ("GET", "pipelines", {"Sec-Fetch-Site": "same-site"}, 401),
        ("GET", "projects/p/plan", {}, 403),
        ("POST", "pipelines", {}, 403),
        ("POST", "pipelines", {**own, "Sec-Fetch-Site": "cross-site"}, 401),
        ("POST", "pipelines", own, 201),
    ]:
        assert service.call(method, path, token=None, headers=cookie | headers).status == status, (method, headers)
    asked = service.call("OPTIONS", "pipelines", token=None, headers={"Origin": "https://elsewhere"})
    assert "Access-Control-Allow-Origin" not in asked.headers


def test_nights_have_each_jobs_outcome_and_the_commits_between_them(project, service):
    add_job(project, "a")
    project.commit()
    service.start().run()
    project.git("commit", "--allow-empty", "--allow-empty-message", "-m", "")
    add_job(project, "b")
    commit = commit_with(project, "a", "Break it", lacks="gone")
    service.run()
    service.run(jobs=["b"])
    history = service.get("pipelines/night/nights")
    assert [night["pipeline"] for night in history["nights"]] == [2, 1]
    assert {job["owner"]: job["cells"] for job in history["jobs"]} == {
        "a-team": ["failed:import_error", "passed"],
        "b-team": ["passed", None],
    }
    assert service.get("pipelines/night/nights?limit=1")["earlier"] == 1
    between = service.get("pipelines/2/commits?since=1")
    assert (between["total"], [one["subject"] for one in between["commits"]]) == (2, ["Break it", ""])
    assert between["commits"][0] == {
        "commit": commit,
        "subject": "Break it",
        "author": "test",
        "relevance": "unknown",
        "code": [],
        "more_code": 0,
    }
    (project.tree / ".git").rename(project.tree / "gone")
    assert service.get("pipelines/3/commits?since=1") == {"total": None, "commits": []}


def test_ranks_and_hosts_tell_who_failed_and_who_was_stopped(project, service):
    passes = 'echo $$ > "$MARKS/0"; exit 0'
    fails_next = 'until [ -s "$MARKS/0" ] && [ ! -e /proc/$(cat "$MARKS/0") ]; do sleep 0.05; done; exec python3 -c 1/0'
    project.recipe("a", f"case $RANK in 0) {passes} ;; 3) {fails_next} ;; esac; sleep 600", nodes=2)
    service.start().run()
    nodes = service.get("pipelines/1/jobs/a/ranks")["nodes"]
    assert [[rank["fate"] for rank in node["ranks"]] for node in nodes] == [
        ["passed", "stopped"],
        ["stopped", "at_fault"],
    ]
    assert nodes[1]["ranks"][1]["after_s"] == 0 < nodes[1]["ranks"][0]["after_s"]
    hosts = {one["host"]: (one["failed"], one["arose_here"]) for one in service.get("projects/p/hosts")["hosts"]}
    assert hosts == {nodes[0]["host"]: (1, {}), nodes[1]["host"]: (1, {"code_error": 1})}


def test_curves_have_the_golden_steps_that_the_run_lacks(project, service):
    add_job(project, "a", golden="golden.jsonl")
    project.write("golden.jsonl", curve())
    commit_with(project, "a", steps=5, loss="nan")
    service.start().run()
    points = service.get("pipelines/1/jobs/a/curves")["points"]
    assert [point["loss"] for point in points] == ["NaN"] * 5 + [None] * 7
    assert all(point["low"] < point["expected_loss"] == 2 < point["high"] for point in points)


@pytest.mark.parametrize("sought", [{}, {"rank": 1}, {"search": "LINE%2019"}, {"search": ".*"}])
def test_a_log_reads_the_same_backwards(project, service, sought):
    project.recipe("a", r"""seq -f "$(printf 'line\033[1m') %.0f" 60000""")
    service.start().run()
    query = "".join(f"&{name}={value}" for name, value in sought.items())

    def pages(start):
        cursor = ""
        while cursor is not None:
            page = service.get(f"pipelines/1/jobs/a/log?{start}&limit=7001{query}{cursor and '&cursor=' + cursor}")
            cursor = page["next_cursor"]
            yield [line["line"] for line in page["lines"] if not line["note"]]

    forwards = [line for page in pages("from=1") for line in page]
    assert [line for page in reversed(list(pages("before=999999"))) for line in page] == forwards
    assert len(forwards) == {"": 120_000, "&rank=1": 60_000, "&search=LINE%2019": 2 * 1111, "&search=.*": 0}[query]


def test_a_page_in_one_file_comes_from_the_service_too_and_not_to_a_terminal(project, service):
    project.recipe("a", "true")
    service.start().run()
    assert service.cli("report", "--html").stdout == project.call("report", "--html").stdout
    assert "--html > night.html" in refusal(project.call("report", "--html", "night.html"))
    ours, theirs = os.openpty()
    assert "> night.html" in project.call("report", "--html", stdout=theirs).stderr
    os.close(ours)
    os.close(theirs)


def test_the_demo_refuses_at_once_what_it_could_not_finish_and_stops_when_told(project, service):
    service.start()
    assert "new or empty folder" in refusal(project.call("demo"))
    project.state = project.state.with_name("new")
    taken = project.call("demo", "--listen", f"127.0.0.1:{service.port}")
    assert (taken.returncode, "Running night" in taken.stderr, project.state.exists()) == (3, False, False)
    demo = project.start("demo", "--no-serve")
    wait_for(lambda: "night 1 " in demo.stderr.readline())
    demo.send_signal(signal.SIGINT)
    assert project.finish(demo).returncode == 1
    # On a slow machine the signal may come a night or two later.
    statuses = [one["status"] for one in project.json("list")["pipelines"]]
    assert (statuses[-1], "running" in statuses, len(statuses) < 14) == ("passed", False, True)
