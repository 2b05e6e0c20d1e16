"""The routes, the streams, and the command line through them."""

import concurrent.futures
import itertools
import json
import os
import re
import signal
import subprocess
from xml.etree import ElementTree as ET

import yaml
from fake_node import FakeNode
from harness import BIN, ROOT, by_name, refusal, wait_for
from prometheus_client.parser import text_string_to_metric_families
from server.served import AWAIT_GO, read_events
from training import add_job, commit_with, curve

ROLES = ["viewer", "operator", "admin"]


def two_nights(project, service):
    add_job(project, "a b")
    add_job(project, "good", golden="golden.jsonl")
    project.write("golden.jsonl", curve())
    commits = [project.commit()]
    service.start().run()
    commits += [commit_with(project, "a b", lacks=lacks) for lacks in ("", "gone", "gone")]
    service.run()
    return commits


def test_the_document_has_every_route_with_its_role_and_parameters(project, service):
    two_nights(project, service)
    tokens = {role: project.json("token", "create", "--role", role)["token"] for role in ROLES}
    paths = service.get("openapi.json")["paths"]
    in_source = re.findall(
        r'Route\(\s*"(GET|POST|PUT|DELETE)",\s+"(/[^"]*)"',
        "".join(p.read_text() for p in (ROOT / "server/api").iterdir()),
    )
    assert sorted((method.upper(), path) for path in paths for method in paths[path]) == sorted(in_source)
    manual = (ROOT / "docs/api.md").read_text()
    for template, operations in paths.items():
        path = template.format(id=2, job="good", project="p", number=99)
        assert template.rpartition("/")[2] in manual
        allowed = service.call("PATCH", path)
        assert (allowed.status, sorted(allowed.headers["Allow"].lower().split(", "))) == (405, sorted(operations))
        for method, operation in ((name.upper(), one) for name, one in operations.items() if one["security"]):
            least = ROLES.index(operation["security"][0]["token"][0])
            replies = [service.call(method, path + "?wrong=1", token=token) for token in (None, *tokens.values())]
            assert [one.status for one in replies] == [401] + [403] * least + [400] * (3 - least), (method, path)
            assert {one.headers["Content-Type"] for one in replies} == {"application/problem+json"}
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            named = [one["name"] for one in operation["parameters"] if one["in"] == "query"] + [
                *body.get("properties", ())
            ]
            assert replies[-1].json["fix"] == "it takes " + (", ".join(sorted(named)) or "none")
            if method == "GET" and "{number}" not in template and not path.endswith(("diff", "commits")):
                with service.open("GET", path) as response:
                    (kind,) = operation["responses"]["200"]["content"]
                    assert (response.status, response.headers["Content-Type"].partition(";")[0]) == (200, kind), path


def test_commands_give_the_same_through_the_service(project, service):
    commits = two_nights(project, service)
    quarantine = ("quarantine", "add", "last", "a b", "--reason", "Known", "--link", "AM-1", "--until", "2099-01-01")
    assert service.cli(*quarantine).returncode == 0
    for command in [
        "show 2",
        "show 1",
        "list",
        "steps 1 good",
        "samples 1 good",
        "environment 1 good",
        "history last good",
        "incidents --all",
        "report",
        "regressions",
        "flaky",
        "diff 1 2",
        "quarantine list",
        "golden log",
        "bisections",
        "logs 1 good",
        "plan",
        "retriage 2 --dry-run",
        "token list",
        "audit",
        "queue status",
        "nodes",
    ]:
        here, there = project.call(*command.split(), "--json"), service.cli(*command.split(), "--json")
        document = json.loads(there.stdout)
        document.pop("next_cursor", None)
        assert (there.returncode, document) == (here.returncode, json.loads(here.stdout)), command
    assert service.cli("logs", 2, "a b", "-n").stdout == project.call("logs", 2, "a b", "-n").stdout
    assert f"logs 2 'a b' --server {service.url}" in service.cli("report").stdout
    assert "no job 'bad'" in refusal(service.cli("steps", 1, "bad"))
    assert "leave out --server" in refusal(service.cli("triage"))

    assert json.loads(service.cli("bisect", "--job", "a b", "--json").stdout)["culprit"] == commits[2]
    assert service.get("pipelines/2/incidents")["incidents"][0]["culprit"]["candidate"] == commits[2]
    assert service.cli("diff", commits[0], "main", "--job", "a b").returncode == 1
    commit_with(project, "good", loss=3)
    assert service.cli("run", "--job", "good").returncode == 1
    assert service.cli("golden", "accept", "last", "good", "--reason", "New data", cwd=project.marks).returncode == 0
    assert [(folder / "golden.jsonl").read_text() for folder in (project.marks, project.tree)] == [
        curve(loss=3),
        curve(),
    ]


def test_a_ci_job_starts_a_pipeline_sits_out_a_restart_and_takes_its_status_and_junit_file(project, service):
    project.recipe("waits", f"echo one; {AWAIT_GO}; echo two", launcher="node")
    project.recipe("unlucky", '! mkdir "$MARKS/../tried"', launcher="node")
    commit = project.commit()
    project.recipe("later", "true")
    project.commit()
    service.configure(from_git=True)
    waiting = service.start().remote("run", "--ref", commit, "--junit", project.marks.parent / "out.xml")
    project.await_marks(1)
    following = service.remote("logs", 1, "waits", "--follow")
    assert following.stdout.readline().endswith(" one\n")
    service.stop(signal.SIGKILL)
    service.start().go()
    assert (project.finish(waiting).returncode, project.finish(following).stdout.split()[-1:]) == (1, ["two"])
    assert [ET.parse(project.marks.parent / "out.xml").getroot().get(key) for key in ("tests", "failures")] == [
        "2",
        "1",
    ]
    assert len(list(project.marks.iterdir())) == 1

    again = json.loads(service.cli("retry", 1, "--json").stdout)
    assert (again["status"], again["commit"], list(by_name(again))) == ("passed", commit, ["unlucky"])
    assert service.call("POST", "pipelines/2/retry").status == 422


def test_an_interrupt_cancels_remotely(project, service):
    project.recipe("a", AWAIT_GO, launcher="node")
    waiting = service.start().remote("run")
    project.await_marks(1)
    waiting.send_signal(signal.SIGINT)
    assert (project.finish(waiting).returncode, service.ended(1)["status"]) == (1, "cancelled")


def test_a_client_can_be_left_while_the_service_is_away_and_checks_its_junit_path_first(project, service):
    project.recipe("a", AWAIT_GO, launcher="node")
    assert "--junit" in refusal(service.start().cli("run", "--junit", "no/such.xml"))
    waiting = service.remote("run")
    project.await_marks(1)
    service.stop()
    wait_for(lambda: "away" in waiting.stderr.readline())
    waiting.send_signal(signal.SIGINT)
    waiting.send_signal(signal.SIGTERM)
    assert project.finish(waiting).returncode == 3


def test_a_retry_keeps_the_budget_and_its_key(project, service):
    project.recipe("a", "false")
    project.commit()
    service.start().run(gpu_hours=5, retries=0)
    replies = [service.call("POST", "pipelines/last/retry", headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert [(one.status, one.json["policy"]) for one in replies] == [
        (status, service.get("pipelines/1")["policy"]) for status in (201, 200)
    ]


def test_a_bisections_cancel_outlasts_a_crash(project, service):
    project.recipe("a", AWAIT_GO, launcher="node")
    good = project.commit()
    project.commit()
    assert service.start().call("POST", "bisections", {"job": "a", "good": good}).status == 201
    project.await_marks(1)
    assert service.call("POST", "bisections/1/cancel").status == 202
    service.stop(signal.SIGKILL)
    assert service.start().ended(1)["status"] == "cancelled"
    wait_for(lambda: service.get("bisections/1")["status"] == "cancelled")


def test_a_bisection_that_cannot_go_on_holds_up_no_other(project, service):
    commits = two_nights(project, service)
    (project.state / "bisections/1.lock").mkdir(parents=True)
    for good in commits[:2]:
        assert service.call("POST", "bisections", {"job": "a b", "good": good}).status == 201
    assert wait_for(lambda: service.get("bisections/2")["culprit"]) == commits[2]
    assert service.events("bisection_failed")[0]["bisection"] == 1


def test_asking_again_for_an_inconclusive_bisection_runs_it_anew(project, service):
    commits = two_nights(project, service)
    asked = ("bisect", "--job", "good", "--good", commits[0], "--metric", "tps", "--json")
    first, second = (json.loads(service.cli(*asked).stdout) for _ in range(2))
    assert (first["status"], first["runs"], second["runs"] > 0) == ("inconclusive", 0, True)


def test_a_bisection_that_a_command_runs_is_not_taken_over(project, service):
    project.recipe("a", AWAIT_GO, launcher="node")
    good = project.commit()
    project.commit()
    service.start()
    command = project.start("bisect", "--job", "a", "--good", good)
    project.await_marks(1)
    assert service.call("POST", "bisections", {"resume": 1}).status == 409
    service.go()
    project.finish(command)


def test_accepting_through_the_service_sets_aside_only_what_git_cannot_bring_back(project, service):
    add_job(project, "a", golden="golden.jsonl")
    (project.tree / "golden.jsonl").write_text(curve())
    commit_with(project, "a", loss=3)
    service.start().run()

    def accept_in(folder, old=None):
        if old:
            (folder / "golden.jsonl").write_text(old)
        assert service.cli("golden", "accept", 1, "a", "--reason", "New", cwd=folder).returncode == 0
        return [path.read_text() for path in sorted(folder.glob("golden.jsonl*"))]

    assert accept_in(project.tree) == [curve(loss=3)]
    assert accept_in(project.tree) == [curve(loss=3)]
    assert accept_in(project.tree, "edited") == [curve(loss=3), "edited"]
    assert accept_in(project.tree, "again") == [curve(loss=3), "edited", "again"]
    assert accept_in(project.marks, "outside git") == [curve(loss=3), "outside git"]


def test_jobs_that_share_a_golden_file_and_disagree_are_not_accepted_together(project, service):
    for name, loss in (("a", 2), ("b", 3)):
        add_job(project, name, golden="golden.jsonl")
        commit_with(project, name, loss=loss)
    service.start().run()
    reply = service.call("POST", "pipelines/1/accept", {"jobs": ["a", "b"], "reason": "New"})
    assert (reply.status, service.get("acceptances")["acceptances"]) == (422, [])


def test_one_key_starts_one_pipeline(project, service):
    project.recipe("a", "true")
    project.commit()
    service.start()

    def post(body):
        return service.call("POST", "pipelines", body, headers={"Idempotency-Key": "night"})

    with concurrent.futures.ThreadPoolExecutor() as pool:
        replies = list(pool.map(post, [{"scope": "nightly"}] * 4))
    assert sorted((one.status, one.json["id"]) for one in replies) == [(200, 1)] * 3 + [(201, 1)]
    assert post({"jobs": ["a"]}).status == 422
    service.settle()
    assert list((project.state / "work").iterdir()) == []


def test_lists_are_paged_and_filtered(project, service):
    for name in "abc":
        project.recipe(name, "seq 5; exit 1" if name == "b" else "true", recipe_owner=f"{name}-team", nproc_per_node=1)
    project.commit()
    service.start()
    for asked in ({}, {"jobs": ["a"]}, {"branch": "r 1&"}, {"branch": "r 1&", "jobs": ["a"]}):
        service.run(**asked)

    def walk(path, key, field):
        pages = []
        while path:
            reply = service.call("GET", path)
            pages.append([one[field] for one in reply.json[key]])
            path = re.match("<(.*)>", reply.headers["Link"])[1] if reply.json["next_cursor"] else None
        return pages

    assert walk("pipelines?limit=2", "pipelines", "id") == [[4, 3], [2, 1]]
    assert walk("pipelines?limit=1&branch=r+1%26", "pipelines", "id") == [[4], [3]]
    assert walk("pipelines?status=failed", "pipelines", "id") == [[3, 1]]
    assert walk("pipelines/1/jobs?limit=2", "jobs", "name") == [["a", "b"], ["c"]]
    for query in ("status=failed", "owner=b-team", "category=unknown"):
        assert walk(f"pipelines/1/jobs?{query}", "jobs", "name") == [["b"]]
    assert walk("pipelines/1/jobs/b/log?from=2&limit=3", "lines", "text")[0] == ["2", "3", "4"]
    assert service.get("pipelines/1/summary")["job_counts"]["passed"] == 2
    for query in ("limit=0", "limit=x", "status=green", "limit=1&limit=2"):
        assert service.call("GET", f"pipelines?{query}").status == 400


def test_streams_resume_from_the_last_event(project, service):
    project.recipe("a", f"seq 3; {AWAIT_GO}; seq 4 3000", launcher="node")
    service.start()
    with service.open("GET", "events") as feed:
        service.begin()
        seen = list(itertools.islice(read_events(feed), 2))
    with service.open("GET", "pipelines/1/jobs/a/log/live") as log:
        lines = list(itertools.islice(read_events(log), 2))
    service.go()
    with service.open("GET", "pipelines/1/jobs/a/log/live", headers={"Last-Event-ID": lines[-1]["id"]}) as log:
        *lines, end = lines + list(read_events(log))
    assert ([one["data"]["text"] for one in lines], end["data"]) == (
        list(map(str, range(1, 3001))),
        {"status": "passed"},
    )
    with service.open("GET", "events", headers={"Last-Event-ID": seen[-1]["id"]}) as feed:
        seen += itertools.islice(read_events(feed), 4)
    assert [(one["event"], one["data"]["status"]) for one in seen if one["event"] != "open"] == [
        ("pipeline", "running"),
        ("job", "running"),
        ("job", "passed"),
        ("pipeline", "passed"),
    ]
    with service.open("GET", "events?after=999") as feed:
        assert next(read_events(feed))["event"] == "reset"


def test_the_nodes_readings_are_metrics(project, service, tmp_path):
    project.configure(work_dir=str(tmp_path))
    project.commit()
    node = FakeNode(tmp_path / "node")
    node.set_gpus({"remapped_rows.pending": "1"}, {"fabric.state": "N/A"})
    node.set_port("mlx5_0", "4: ACTIVE")
    (tmp_path / "nodes").mkdir()
    report = json.loads(node.check("--ports", 1, "--json").stdout)
    (tmp_path / "nodes/node01.json").write_text(json.dumps({**report, "interval_s": 3600}))
    families = text_string_to_metric_families(service.start().call("GET", "projects/p/nodes/metrics").text)
    samples = {family.name: [one.value for one in family.samples] for family in families}
    assert samples == {
        "meshci_node_healthy": [0],
        "meshci_node_warnings": [0],
        "meshci_gpu_uncorrectable_errors": [0, 0],
        "meshci_gpu_remap_pending": [1, 0],
        "meshci_gpu_remap_failed": [0, 0],
        "meshci_gpu_in_fabric": [1],
        "meshci_port_active": [1],
    }


def test_metrics_and_badges(project, service):
    project.recipe("a", "false")
    project.commit()
    service.configure({"schedules": [{"cron": "0 0 29 2 *"}]}, public_badges=True)
    service.start().run()
    project.recipe("a", "true")
    project.commit()
    service.run(branch="experiment")
    families = text_string_to_metric_families(service.call("GET", "/metrics").text)
    samples = {(one.name, one.labels.get("status")): one.value for family in families for one in family.samples}
    assert [samples["meshci_night_passed", None], samples["meshci_night_jobs", "failed"]] == [0, 1]
    for scope, title in (("nightly", "nightly: failed"), ("%3Cb%3E", "<b>: unknown")):
        assert (
            ET.fromstring(service.call("GET", f"projects/p/badge.svg?scope={scope}", token=None).text)[0].text == title
        )


def test_new_incidents_are_bisected_across_a_restart(project, service):
    project.set_scope(bisect={"gpu_hours": 10})
    service.configure(from_git=True)
    commits = two_nights(project, service)
    wait_for(lambda: service.get("pipelines?purpose=bisection")["pipelines"])
    service.stop(signal.SIGKILL)
    service.start()
    assert wait_for(lambda: service.get("bisections/1")["culprit"]) == commits[2]


def test_the_snippets_for_other_ci_systems_run(project, service):
    project.recipe("a", "true")
    commit = project.commit()
    service.start()
    folder = ROOT / "examples/service"
    github = yaml.safe_load((folder / "github-workflow.yml").read_text())["jobs"]["nightly"]["steps"][0]["run"]
    (gitlab,) = yaml.safe_load((folder / "gitlab-ci.yml").read_text())["meshci"]["script"]
    variables = {**os.environ, "PATH": f"{BIN}:/bin", "MESHCI_SERVER": service.url, "MESHCI_TOKEN": service.token}
    variables |= {"GITHUB_SHA": commit, "CI_COMMIT_SHA": commit, "GITHUB_REF_NAME": "main", "CI_COMMIT_BRANCH": "main"}
    for script in (github, gitlab, gitlab):
        subprocess.run(["sh", "-c", script.replace("automodel", "p")], env=variables, cwd=project.marks, check=True)
        assert ET.parse(project.marks / "meshci.xml").getroot().get("tests") == "1"
    assert [one["branch"] for one in service.get("pipelines")["pipelines"]] == ["main"] * 2
